#include "ui/window/top_bar.h"

#include <QBoxLayout>
#include <QLabel>
#include <QMenuBar>
#include <QPainter>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>

#include "core/text.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// A job in Python does not say how many it will run.
bool has_last_epoch(const Report& report) {
  return report.planned_epochs > 0 && report.planned_epochs != kEndless;
}

double progress_of(const Report& report) {
  if (report.planned_elements.value_or(0) > 0) return 1.0 * report.elements / *report.planned_elements;
  return has_last_epoch(report) ? std::max(0.0, report.epoch - 1.0) / report.planned_epochs : 0;
}

QString time_of(const Runner& runner) {
  const QString time = qstring(format_seconds(runner.report().seconds));
  if (runner.origin() == Runner::Origin::Recorded) return "recorded, " + time;
  if (runner.origin() == Runner::Origin::Watched && runner.state() != Runner::State::Done)
    return (runner.busy() ? "watching, " : "watched for ") + time;
  if (runner.state() == Runner::State::Done) return "done in " + time;
  if (runner.state() == Runner::State::Failed) return "failed after " + time;
  return runner.busy() ? time : "stopped after " + time;
}

}  // namespace

TopBar::TopBar(const Runner& runner)
    : runner_(runner),
      menus_(new QMenuBar),
      button_(new QPushButton),
      shortcuts_(new QHBoxLayout),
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
  layout->addLayout(shortcuts_);
  shortcuts_->setSpacing(4);
  layout->addWidget(mode_);
  layout->addWidget(figures_, 1);

  connect(button_, &QPushButton::clicked, this, &TopBar::run_clicked);
  connect(&runner, &Runner::state_changed, this, &TopBar::show_state);
  connect(&runner, &Runner::updated, this, &TopBar::show_figures);
  show_state();
}

void TopBar::add_shortcut(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setObjectName(action->iconText());
  button->setFocusPolicy(Qt::TabFocus);
  shortcuts_->addWidget(button);
}

void TopBar::show_mode(const QString& mode) { mode_->setText(mode); }

QString TopBar::figures() const { return figures_->text(); }

void TopBar::show_state() {
  const bool watching = runner_.busy() && runner_.origin() == Runner::Origin::Watched;
  button_->setToolTip(watching ? "Stop watching; the job goes on (F5)" : "Run or stop (F5)");
  button_->setAccessibleName(watching ? "Detach" : runner_.busy() ? "Stop" : "Run");
  button_->setText(runner_.state() == Runner::State::Stopping ? "Stopping"
                   : watching                                 ? "Detach"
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
  const bool has_consumer = !report.nodes.back().info.id.empty();
  QString epoch = "epoch " + QString::number(report.epoch);
  if (has_last_epoch(report)) epoch += " of " + QString::number(report.planned_epochs);
  QStringList parts{
      time_of(runner_), epoch,
      format_rate(report.elements / report.seconds) + (has_consumer ? " steps/s" : " elements/s"),
      "consumer waits " + percent(waiting_share(report)),
      runner_.busy() ? qstring(format_bytes(report.bytes))
                     : "peak " + qstring(format_bytes(report.peak_bytes))};
  if (report.elements == 0 && !runner_.busy()) parts.removeAt(2);
  const QString gap = "  ·  ";
  figures_->setToolTip(parts.join('\n'));
  // A narrow window keeps the time and the waiting.
  for (const int least_needed : {1, 3, 1}) {
    if (fontMetrics().horizontalAdvance(parts.join(gap)) > figures_->width() && least_needed < parts.size())
      parts.removeAt(least_needed);
  }
  figures_->setText(parts.join(gap));
}

void TopBar::resizeEvent(QResizeEvent* /*event*/) { show_figures(); }

void TopBar::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(0, height() - 1, width(), 1, theme().line);
  if (runner_.busy())
    painter.fillRect(QRectF(0, height() - 2, width() * progress_of(runner_.report()), 2), theme().good);
}

}  // namespace headrace::ui
