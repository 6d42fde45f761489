#include "ui/window/banner.h"

#include <QLabel>
#include <QPainter>
#include <QPushButton>

#include "ui/style/layout.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kLongest = 520;

QString shortened(const QString& text) {
  const QString line = text.simplified();
  return line.size() > kLongest ? line.left(kLongest) + "…" : line;
}

}  // namespace

Banner::Banner()
    : headline_(make_paragraph({}, "strong")), details_(make_paragraph({})), layout_(new QHBoxLayout(this)) {
  auto* words = make_column(nullptr, {.spacing = 2}, {headline_, details_});
  layout_->setContentsMargins(14, 5, 10, 5);
  layout_->addLayout(words, 1);
  layout_->addStrut(2 * fontMetrics().height() + 2);  // the canvas holds still as messages come and go
  details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  details_->setFocusPolicy(Qt::NoFocus);
}

void Banner::show_message(Tone tone, const QString& headline, const QString& details) {
  headline_->setText(shortened(headline));
  headline_->setVisible(!headline.isEmpty());
  details_->setText(shortened(details));
  details_->setVisible(!details.isEmpty());
  details_->setToolTip(details.size() > kLongest ? plain_tooltip(details) : QString());
  setAccessibleName(headline);
  setAccessibleDescription(details);
  if (std::exchange(tone_, tone) != tone) update();
}

QPushButton* Banner::add_button(const QString& text) {
  auto* button = new QPushButton(text);
  button->setObjectName(text);
  button->setFocusPolicy(Qt::TabFocus);
  layout_->addWidget(button);
  return button;
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QColor tint = theme().*tone_;
  painter.fillRect(rect(),
                   mix(theme().dark ? theme().canvas : theme().card, tint, theme().dark ? 0.14 : 0.1));
  painter.fillRect(0, 0, 4, height(), tint);
}

}  // namespace headrace::ui
