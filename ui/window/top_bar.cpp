#include "ui/window/top_bar.h"

#include <QBoxLayout>
#include <QLabel>
#include <QMenuBar>
#include <QPainter>
#include <QPushButton>
#include <QStyle>

#include "core/text.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

double progress_of(const Report& report) {
  if (report.planned_elements.value_or(0) > 0) return 1.0 * report.elements / *report.planned_elements;
  return std::max(0.0, report.epoch - 1.0) / std::max<int64_t>(1, report.planned_epochs);
}

QString time_of(const Runner& runner) {
  const QString time = qstring(format_seconds(runner.report().seconds));
  if (runner.state() == Runner::State::Done) return "done in " + time;
  if (runner.state() == Runner::State::Failed) return "failed after " + time;
  return runner.busy() ? time : "stopped after " + time;
}

}  // namespace

TopBar::TopBar(const Runner& runner)
    : runner_(runner),
      menus_(new QMenuBar),
      button_(new QPushButton),
      mode_(make_label({}, "warning")),
      figures_(make_label({})) {
  menus_->setNativeMenuBar(false);
  menus_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  button_->setObjectName("run");
  button_->setFixedWidth(96);
  button_->setFocusPolicy(Qt::TabFocus);
  button_->setToolTip("Run or stop (F5)");
  // Figures change many times a second, and must not lay out the window again each time.
  figures_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  figures_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(6, 5, 14, 7);
  layout->setSpacing(14);
  layout->addWidget(menus_);
  layout->addWidget(button_);
  layout->addWidget(mode_);
  layout->addWidget(figures_, 1);

  connect(button_, &QPushButton::clicked, this, &TopBar::run_clicked);
  connect(&runner, &Runner::state_changed, this, &TopBar::show_state);
  connect(&runner, &Runner::updated, this, &TopBar::show_figures);
  show_state();
}

void TopBar::show_mode(const QString& mode) { mode_->setText(mode); }

QString TopBar::figures() const { return figures_->text(); }

void TopBar::show_state() {
  if (runner_.state() == Runner::State::Done)
    seconds_before_ = std::exchange(last_seconds_, runner_.report().seconds);
  button_->setText(runner_.state() == Runner::State::Stopping ? "Stopping"
                   : runner_.busy()                           ? "■  Stop"
                                                              : "▶  Run");
  button_->setProperty("role", runner_.busy() ? "stop" : "run");
  style()->polish(button_);
  show_figures();
}

void TopBar::show_figures() {
  update();
  const Report& report = runner_.report();
  if (report.nodes.empty() || report.seconds <= 0) return figures_->clear();
  QString time = time_of(runner_);
  if (runner_.state() == Runner::State::Done && seconds_before_ > 0) {
    time += " (last run " + qstring(format_seconds(seconds_before_)) + ")";
  }
  const bool has_consumer = !report.nodes.back().info.id.empty();
  const QStringList parts{
      time, QString("epoch %1 of %2").arg(report.epoch).arg(report.planned_epochs),
      format_rate(report.elements / report.seconds) + (has_consumer ? " steps/s" : " elements/s"),
      "consumer waits " + percent(waiting_share(report)),
      runner_.busy() ? qstring(format_bytes(report.bytes))
                     : "peak " + qstring(format_bytes(report.peak_bytes))};
  figures_->setText(parts.join("   ·   "));
}

void TopBar::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(0, height() - 1, width(), 1, theme().line);
  if (runner_.busy())
    painter.fillRect(QRectF(0, height() - 2, width() * progress_of(runner_.report()), 2), theme().good);
}

}  // namespace headrace::ui
