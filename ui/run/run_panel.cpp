#include "ui/run/run_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QToolButton>

#include "core/text.h"
#include "ui/charts/memory_chart.h"
#include "ui/run/run_tables.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/time_axis.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {

RunPanel::RunPanel(Design& design, const Checker& checker, const Runner& runner)
    : runner_(runner),
      axis_(new TimeAxis(runner)),
      graphs_(new QSplitter(Qt::Vertical)),
      problems_(new ProblemList(checker, runner)),
      log_(new QPlainTextEdit) {
  axis_->setParent(this);
  graphs_->addWidget(new TimelineView(design, runner, *axis_));
  graphs_->addWidget(new MemoryChart(design, runner, *axis_));
  graphs_->setHandleWidth(1);
  graphs_->setSizes({2100, 900});
  graphs_->widget(1)->hide();  // until the first run

  log_->setObjectName("log");
  log_->setAccessibleName("Log");
  log_->setReadOnly(true);
  log_->setFont(code_font());
  log_->setMaximumBlockCount(5000);
  log_->setPlaceholderText("What functions print and count appears here.");

  addTab(graphs_, "Timeline");
  addTab(new NodeTable(design, runner), "Nodes");
  addTab(problems_, "Problems");
  addTab(log_, "Log");
  setCornerWidget(make_axis_controls());
  setMinimumHeight(100);

  connect(problems_, &ProblemList::chosen, this, &RunPanel::problem_chosen);
  connect(problems_, &ProblemList::count_changed, this, [this](qint64 count) {
    setTabText(indexOf(problems_),
               count == 0 ? "Problems" : "Problems (" + qstring(format_count(count)) + ")");
  });
  connect(&runner, &Runner::printed, this, &RunPanel::print);
  connect(&runner, &Runner::state_changed, this, &RunPanel::follow_state);
}

QWidget* RunPanel::make_axis_controls() {
  auto* controls = new QWidget;
  auto* layout = new QHBoxLayout(controls);
  layout->setContentsMargins(0, 0, 12, 2);
  layout->addWidget(make_label("wheel zooms · drag pans", "help"));
  const auto add_button = [&](const char* text, const char* tip, TimeAxis::Mode mode) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(tip);
    button->setCheckable(true);
    button->setFocusPolicy(Qt::TabFocus);
    layout->addWidget(button);
    connect(button, &QToolButton::clicked, this, [this, mode] { axis_->set_mode(mode); });
    connect(axis_, &TimeAxis::changed, button,
            [this, button, mode] { button->setChecked(axis_->mode() == mode); });
  };
  add_button("Follow live", "Keep the latest moment in view (L)", TimeAxis::Mode::Live);
  add_button("Whole run", "Show the run from start to end (F)", TimeAxis::Mode::Whole);
  connect(this, &QTabWidget::currentChanged, controls,
          [this, controls] { controls->setVisible(currentWidget() == graphs_); });
  return controls;
}

void RunPanel::show_problems() { setCurrentWidget(problems_); }

void RunPanel::print(const QStringList& lines) {
  log_->appendPlainText(lines.join('\n'));
  setTabText(indexOf(log_), "Log •");
}

void RunPanel::follow_state() {
  if (runner_.state() == Runner::State::Idle) {
    log_->clear();
    setTabText(indexOf(log_), "Log");
  } else if (runner_.state() == Runner::State::Running) {
    graphs_->widget(1)->show();
    if (currentWidget() == problems_) setCurrentWidget(graphs_);
  } else if (!runner_.busy()) {
    for (const auto& [name, count] : runner_.report().counters)
      print({qstring(name + ": " + format_count(count))});
  }
}

}  // namespace headrace::ui
