#include "ui/window/top_bar.h"

#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QStyle>
#include <QToolBar>
#include <QToolButton>

#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/icons.h"
#include "ui/style/layout.h"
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
  const QString time = seconds_text(runner.report().seconds);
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
      button_(new QPushButton),
      chains_(new QPushButton),
      mode_(make_label({}, "warning")),
      figures_(make_label({})) {
  for (QToolBar*& tools : tools_) {
    tools = new QToolBar;
    tools->setIconSize({18, 18});
    tools->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  }
  chains_->setObjectName("chains");
  chains_->setAccessibleName("Choose the chain to run");
  chains_->setToolTip("Choose the chain to run");
  chains_->setProperty("role", "run");
  chains_->setIcon(icon("unfolded", &Theme::on_colour));
  chains_->setFixedWidth(26);
  chains_->setFocusPolicy(Qt::TabFocus);
  chains_->hide();
  button_->setObjectName("run");
  button_->setFixedWidth(104);
  button_->setFocusPolicy(Qt::TabFocus);
  button_->setToolTip("Run or stop (F5)");
  // Figures change many times a second, and must not lay out the window again each time.
  figures_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  figures_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

  auto* layout = make_row(this, {QMargins(6, 0, 6, 4), 1},
                          {tools_[0], button_, chains_, tools_[1], mode_, {figures_, 1}, tools_[2]});
  layout->insertSpacing(layout->indexOf(tools_[1]), 6);

  connect(button_, &QPushButton::clicked, this, &TopBar::run_clicked);
  connect(chains_, &QPushButton::clicked, this, &TopBar::chains_clicked);
  connect(&runner, &Runner::state_changed, this, &TopBar::show_state);
  connect(&runner, &Runner::updated, this, &TopBar::show_figures);
  show_state();
}

void TopBar::add_tool(Side side, QAction* action, bool with_text) {
  QToolBar& tools = *tools_[static_cast<size_t>(side)];
  if (!action) return static_cast<void>(tools.addSeparator());
  action->setIcon(icon(action->objectName()));
  action->setIconVisibleInMenu(false);
  if (const QString key = action->shortcut().toString(QKeySequence::NativeText);
      !key.isEmpty() && !action->toolTip().contains(key))
    action->setToolTip(action->toolTip() + " (" + key + ")");
  tools.addAction(action);
  auto* button = static_cast<QToolButton*>(tools.widgetForAction(action));
  button->setObjectName(action->objectName() + " tool");
  button->setToolButtonStyle(with_text ? Qt::ToolButtonTextBesideIcon : Qt::ToolButtonIconOnly);
  button->setFocusPolicy(Qt::NoFocus);  // each is in a menu too
}

void TopBar::offer_chains(bool offered) { chains_->setVisible(offered); }

QPoint TopBar::under_run_button() const { return button_->mapToGlobal(button_->rect().bottomLeft()); }

void TopBar::show_mode(const QString& mode) { mode_->setText(mode); }

void TopBar::show_state() {
  const bool watching = runner_.busy() && runner_.origin() == Runner::Origin::Watched;
  button_->setToolTip(watching ? "Stop watching; the job goes on (F5)" : "Run or stop (F5)");
  button_->setAccessibleName(watching ? "Detach" : runner_.busy() ? "Stop" : "Run");
  button_->setText(runner_.state() == Runner::State::Stopping ? "Stopping"
                   : watching                                 ? "Detach"
                   : runner_.busy()                           ? "Stop"
                                                              : "Run");
  button_->setIcon(icon(runner_.busy() ? "stop" : "run", &Theme::on_colour));
  button_->setProperty("role", runner_.busy() ? "stop" : "run");
  style()->polish(button_);
  show_figures();
}

void TopBar::show_figures() {
  update();
  const Report& report = runner_.report();
  if (report.nodes.empty() || report.seconds <= 0) return figures_->clear();
  QString epoch = "epoch " + QString::number(report.epoch);
  if (has_last_epoch(report)) epoch += " of " + QString::number(report.planned_epochs);
  QStringList parts{
      time_of(runner_), epoch,
      rate_texts(report, static_cast<int>(report.nodes.size()) - 1, report.elements / report.seconds)
          .join(", "),
      "waits " + percent(waiting_share(report)),
      runner_.busy() ? bytes_text(report.bytes) : "peak " + bytes_text(report.peak_bytes)};
  if (report.elements == 0 && !runner_.busy()) parts.removeAt(2);
  const QString gap = "  ·  ";
  figures_->setToolTip(parts.join('\n'));
  // A narrow window keeps the time and the rates.
  for (const int least_needed : {1, 3, 2}) {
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
