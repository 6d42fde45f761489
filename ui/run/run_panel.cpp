#include "ui/run/run_panel.h"

#include <QAction>
#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>
#include <QToolTip>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/jobs/runner.h"
#include "ui/run/history_table.h"
#include "ui/run/memory_table.h"
#include "ui/run/node_table.h"
#include "ui/run/problem_list.h"
#include "ui/run/ranks_page.h"
#include "ui/run/track_page.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {
namespace {

constexpr const char* kKeysHelp =
    "<table cellspacing=3>"
    "<tr><td>Zoom<td width=14><td>wheel, or hold <b>W</b> or <b>S</b>"
    "<tr><td>Pan<td><td><b>Shift</b>+drag, or hold <b>A</b> or <b>D</b>"
    "<tr><td>Select a range<td><td>drag, or <b>Shift+←</b> and <b>Shift+→</b>"
    "<tr><td>Follow an element<td><td>click a span, or use the arrow keys"
    "<tr><td>Select the span's time, or its node<td><td><b>M</b>, or <b>Enter</b>"
    "<tr><td>Zoom to the selection<td><td>double-click, or <b>Z</b>"
    "<tr><td>Autotuner's changes<td><td>click a ▼, or <b>,</b> and <b>.</b>"
    "<tr><td>Whole run, follow live, by thread<td><td><b>F</b>, <b>L</b>, <b>T</b>"
    "<tr><td>Pin, hide or fold a lane<td><td>point at its name, or right-click it"
    "<tr><td>Hide a chart's entry, or see it alone<td><td>click it or <b>1</b> to <b>9</b>; double-click it"
    "<tr><td>Clear the selection<td><td><b>Esc</b>"
    "</table>";

QToolButton* add_button(QBoxLayout& layout, QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setFocusPolicy(Qt::TabFocus);
  layout.addWidget(button);
  return button;
}

}  // namespace

RunPanel::RunPanel(Design& design, const Checker& checker, const Runner& runner, const Estimator& estimator)
    : design_(design),
      runner_(runner),
      history_(std::make_unique<RunHistory>(design, runner)),
      baseline_runner_(std::make_unique<Runner>(design.catalogue())),
      run_(std::make_unique<ShownRun>(design, runner)),
      baseline_(std::make_unique<ShownRun>(design, *baseline_runner_)),
      axis_(std::make_unique<TimeAxis>(std::vector<const ShownRun*>{run_.get()})),
      selection_(std::make_unique<TimeSelection>(std::vector<const ShownRun*>{run_.get()})),
      header_(new QWidget),
      tabs_(new QTabBar),
      pages_(new QStackedWidget),
      compare_tab_(new QStackedWidget),
      problems_(new ProblemList(checker, runner)),
      log_(new QPlainTextEdit) {
  setAccessibleName("The run");
  log_->setObjectName("log");
  log_->setAccessibleName("Log");
  log_->setReadOnly(true);
  log_->setFont(code_font());
  log_->setMaximumBlockCount(5000);
  log_->setPlaceholderText("What functions print and count appears here.");
  compare_tab_->addWidget(make_prompt());

  using Kind = TrackPage::ChartKind;
  const TrackContext context{design, *run_, *axis_, *selection_};
  add_tab(tracks_ = TrackPage::of_timeline(context), "Timeline", "timeline");
  add_tab(TrackPage::of_charts(context, {Kind::Memory}, new MemoryTable(design, *run_, estimator)), "Memory",
          "memory chart");
  add_tab(TrackPage::of_charts(context, {Kind::Throughput, Kind::Queues}), "Throughput",
          "throughput and the queues");
  add_tab(new NodeTable(design, *run_), "Nodes", "node table");
  add_tab(compare_tab_, "Compare", "comparison");
  add_tab(problems_, "Problems", "problems");
  add_tab(log_, "Log", "log");
  auto* history = new HistoryTable(*history_);
  add_tab(history, "History", "history of runs");
  add_tab(ranks_ = new RanksPage(design, runner), "Ranks", "ranks of a job");
  tabs_->setTabVisible(tabs_->count() - 1, false);
  connect(history, &HistoryTable::chosen, this, [this](const std::shared_ptr<const Profile>& profile) {
    baseline_unfinished_ = false;
    pin(profile);
    show_comparison();
  });
  connect(ranks_, &RanksPage::count_changed, this, [this](int ranks) {
    tabs_->setTabVisible(pages_->indexOf(ranks_), ranks > 0 || pages_->currentWidget() == ranks_);
    name_tab(ranks_, ranks > 0 ? QString("Ranks (%1)").arg(ranks) : "Ranks");
  });
  connect(add_view_action("next_problem", "Go to the next problem", Qt::Key_F8), &QAction::triggered,
          problems_, &ProblemList::choose_next);
  add_view_action({}, {}, {})->setSeparator(true);
  add_track_actions();
  add_display_actions();
  tabs_->setObjectName("run views");
  tabs_->setAccessibleName("Views of the run");
  tabs_->setDrawBase(false);
  tabs_->setExpanding(false);
  make_row(header_, {QMargins()}, {tabs_, spacer(), controls_ = make_controls()});
  make_column(this, {QMargins(), 0}, {header_, {pages_, 1}});
  pages_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setMinimumHeight(44);
  apply_display();
  update_controls();

  connect(problems_, &ProblemList::chosen, this, &RunPanel::problem_chosen);
  connect(problems_, &ProblemList::count_changed, this, [this](qint64 count) {
    name_tab(problems_, count == 0 ? "Problems" : "Problems (" + qstring(format_count(count)) + ")");
  });
  connect(&runner, &Runner::printed, this, &RunPanel::print);
  connect(&runner, &Runner::state_changed, this, &RunPanel::follow_state);
  connect(&tracks_->axis(), &TimeAxis::changed, this, &RunPanel::update_controls);
  connect(tabs_, &QTabBar::currentChanged, pages_, &QStackedWidget::setCurrentIndex);
  connect(tabs_, &QTabBar::currentChanged, this, &RunPanel::update_controls);
  connect(tabs_, &QTabBar::tabBarClicked, this, &RunPanel::wants_room);
  connect(this, &RunPanel::baseline_changed, this, &RunPanel::update_controls);
}

// The tabs refer to the members, which QWidget's own destructor would outlive.
RunPanel::~RunPanel() { delete pages_; }

QWidget* RunPanel::make_prompt() {
  auto* prompt = new QWidget;
  pin_ = new QPushButton("Pin this run as the baseline");
  pin_->setObjectName("pin_this_run");
  compare_tab_->setFocusProxy(pin_);
  connect(pin_, &QPushButton::clicked, this, &RunPanel::pin_baseline);
  make_column(prompt, {},
              {spacer(),
               {make_label("Pin a run, change something and run again to see the two side by side.", "muted"),
                0, Qt::AlignHCenter},
               {pin_, 0, Qt::AlignHCenter},
               spacer()});
  return prompt;
}

QAction* RunPanel::add_view_action(const QString& name, const QString& text, const QKeySequence& key) {
  auto* action = new QAction(text, this);
  action->setObjectName(name);
  action->setShortcut(key);
  if (!key.isEmpty()) action->setToolTip(text + " (" + key.toString(QKeySequence::NativeText) + ")");
  view_actions_ << action;
  return action;
}

void RunPanel::add_tab(QWidget* page, const QString& title, const QString& what) {
  pages_->addWidget(page);
  tabs_->addTab(title);
  QAction* action =
      add_view_action("show_" + title.toLower(), "Show the " + what, QString("Alt+%1").arg(tabs_->count()));
  connect(action, &QAction::triggered, this, [this, page] {
    show_tab(page);
    page->setFocus(Qt::ShortcutFocusReason);
  });
}

void RunPanel::name_tab(QWidget* page, const QString& title) {
  tabs_->setTabText(pages_->indexOf(page), title);
}

void RunPanel::add_track_actions() {
  const auto add = [this](const char* name, const char* text, const QKeySequence& key,
                          void (*act)(TrackPage&), bool needs_timeline = false) {
    QAction* action = add_view_action(name, text, key);
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    connect(action, &QAction::triggered, this, [=, this] { act(shown_page(needs_timeline)); });
    for (QWidget* page : pages_->findChildren<TrackPage*>()) page->addAction(action);
    compare_tab_->addAction(action);
    track_actions_ << action;
    return action;
  };
  follow_ = add("follow_live", "Follow live", Qt::Key_L, [](TrackPage& page) {
    page.axis().set_mode(page.axis().mode() == TimeAxis::Mode::Live ? TimeAxis::Mode::Free
                                                                    : TimeAxis::Mode::Live);
  });
  whole_ = add("whole_run", "Whole run", Qt::Key_F,
               [](TrackPage& page) { page.axis().set_mode(TimeAxis::Mode::Whole); });
  add("select_time", "Select the time in view", QKeySequence::SelectAll, [](TrackPage& page) {
    page.axis().stop_following();
    page.selection().select(page.axis().from(), std::min(page.axis().to(), page.axis().longest_run()));
  });
  add("zoom_to_time", "Zoom to the selected time", Qt::Key_Z,
      [](TrackPage& page) { zoom_to_selection(page.axis(), page.selection()); });
  add(
      "next_tuning", "Next autotuner change", Qt::Key_Period,
      [](TrackPage& page) { page.timeline().step_to_tuning(true); }, true);
  add(
      "previous_tuning", "Previous autotuner change", Qt::Key_Comma,
      [](TrackPage& page) { page.timeline().step_to_tuning(false); }, true);
  by_thread_ = add(
      "by_thread", "Timeline by thread", Qt::Key_T, [](TrackPage& /*page*/) {}, true);
  by_thread_->setIconText("By thread");
  for (QAction* action : {follow_, whole_, by_thread_}) action->setCheckable(true);
  connect(by_thread_, &QAction::toggled, this, &RunPanel::apply_display);
}

void RunPanel::add_display_actions() {
  for (const QString name : {"Memory", "Throughput", "Queue"}) {
    QAction* action = add_view_action(name.toLower() + "_chart", name + " chart", {});
    const QString key = "timeline/" + action->objectName();
    action->setCheckable(true);
    action->setChecked(QSettings().value(key, true).toBool());
    connect(action, &QAction::toggled, this, [this, key](bool shown) {
      QSettings().setValue(key, shown);
      apply_display();
    });
    chart_actions_ << action;
  }
}

void RunPanel::apply_display() {
  for (TrackPage* page : {tracks_, comparison_}) {
    if (!page) continue;
    page->set_grouping(by_thread_->isChecked() ? Grouping::ByThread : Grouping::ByNode);
    for (int kind = 0; kind < chart_actions_.size(); ++kind)
      page->show_chart(static_cast<TrackPage::ChartKind>(kind), chart_actions_[kind]->isChecked());
  }
}

QWidget* RunPanel::make_controls() {
  auto* controls = new QWidget;
  auto* layout = make_row(controls, {QMargins(0, 0, 4, 0), 2}, {});
  unpin_ = new QAction("Unpin", this);
  unpin_->setToolTip("Forget the baseline");
  connect(unpin_, &QAction::triggered, this, &RunPanel::clear_baseline);
  QToolButton* unpin = add_button(*layout, unpin_);
  connect(unpin_, &QAction::enabledChanged, unpin, &QWidget::setVisible);
  for (QAction* action : {follow_, whole_, by_thread_}) add_button(*layout, action);

  auto* menu = new QMenu(this);
  menu->addActions(chart_actions_);
  auto* charts = new QAction("Charts ▾", this);
  charts->setToolTip("Choose which charts to show");
  charts->setMenu(menu);
  add_button(*layout, charts)->setPopupMode(QToolButton::InstantPopup);

  auto* keys = new QAction("Keys", this);
  keys->setToolTip(kKeysHelp);
  QToolButton* help = add_button(*layout, keys);
  connect(keys, &QAction::triggered, help,
          [help] { QToolTip::showText(help->mapToGlobal(QPoint(0, help->height())), kKeysHelp, help); });
  return controls;
}

void RunPanel::update_controls() {
  const bool comparing = &page() == comparison_;
  for (QAction* action : track_actions_) action->setEnabled(run_->profile() || comparing);
  follow_->setEnabled(run_->profile() && run_->live());
  follow_->setChecked(page().axis().mode() == TimeAxis::Mode::Live);
  whole_->setChecked(page().axis().mode() == TimeAxis::Mode::Whole);
  unpin_->setEnabled(comparing);
  pin_->setEnabled(run_->profile());
  controls_->setVisible(comparing || (pages_->currentWidget() == &page() && run_->profile()));
}

TrackPage& RunPanel::page() const {
  if (pages_->currentWidget() == compare_tab_ && has_baseline()) return *comparison_;
  auto* current = qobject_cast<TrackPage*>(pages_->currentWidget());
  return current ? *current : *tracks_;
}

TrackPage& RunPanel::shown_page(bool with_timeline) {
  show_tab(&page() == comparison_ ? static_cast<QWidget*>(compare_tab_) : with_timeline ? tracks_ : &page());
  if (!page().isAncestorOf(window()->focusWidget())) page().setFocus();
  return page();
}

void RunPanel::show_tab(QWidget* tab) {
  tabs_->setTabVisible(pages_->indexOf(tab), true);
  tabs_->setCurrentIndex(pages_->indexOf(tab));
  emit wants_room();
}

void RunPanel::show_problems() { show_tab(problems_); }

void RunPanel::show_ranks() { show_tab(ranks_); }

void RunPanel::show_timeline() { show_tab(tracks_); }

void RunPanel::show_comparison() { show_tab(compare_tab_); }

bool RunPanel::has_baseline() const { return baseline_->profile() != nullptr; }

void RunPanel::pin_baseline() {
  if (!run_->profile()) return;
  baseline_unfinished_ = runner_.busy();
  pin(run_->shared_profile());
}

void RunPanel::pin(const std::shared_ptr<const Profile>& profile) {
  baseline_runner_->show(profile);
  if (profile == run_->shared_profile()) baseline_->take_colours_from(*run_);
  if (!comparison_) {
    comparison_ = TrackPage::of_comparison(design_, *baseline_, *run_, *history_);
    compare_tab_->addWidget(comparison_);
    connect(&comparison_->axis(), &TimeAxis::changed, this, &RunPanel::update_controls);
    apply_display();
  }
  compare_tab_->setCurrentWidget(comparison_);
  compare_tab_->setFocusProxy(comparison_);
  emit baseline_changed();
}

void RunPanel::clear_baseline() {
  if (!has_baseline()) return;
  baseline_unfinished_ = false;
  compare_tab_->setCurrentIndex(0);
  compare_tab_->setFocusProxy(pin_);
  baseline_runner_->clear();
  emit baseline_changed();
}

Picture RunPanel::charts_picture() { return page().picture(pages_->size()); }

std::string RunPanel::node_table_csv() const { return to_csv(runner_.report()); }

void RunPanel::print(const QStringList& lines) {
  log_->appendPlainText(lines.join('\n'));
  name_tab(log_, "Log •");
}

void RunPanel::follow_state() {
  if (baseline_unfinished_ && !runner_.busy() && run_->profile() == baseline_->profile()) pin_baseline();
  if (runner_.state() == Runner::State::Idle) {
    log_->clear();
    name_tab(log_, "Log");
  } else if (runner_.state() == Runner::State::Running) {
    if (pages_->currentWidget() == problems_) tabs_->setCurrentIndex(pages_->indexOf(tracks_));
  } else if (!runner_.busy()) {
    for (const auto& [name, count] : runner_.report().counters)
      print({qstring(name + ": " + format_count(count))});
  }
}

}  // namespace headrace::ui
