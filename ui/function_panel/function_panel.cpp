#include "ui/function_panel/function_panel.h"

#include <QDialog>
#include <QHeaderView>
#include <QLabel>
#include <QScreen>
#include <QSpinBox>
#include <QSplitter>
#include <QTabBar>
#include <QTimer>
#include <QTreeWidget>
#include <algorithm>

#include "core/text.h"
#include "pipeline/variable_uses.h"
#include "ui/code_editor/function_editor.h"
#include "ui/document/design.h"
#include "ui/function_panel/graph_view.h"
#include "ui/jobs/checker.h"
#include "ui/parameters/check_results.h"
#include "ui/parameters/value_text.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kPauseAfterEditMs = 300;
constexpr BoxGaps kTight{QMargins(), 4};
constexpr int kLineHeight = 20;
constexpr int kMaxLinesShown = 9;

QString rewrites_of(const Explanation& explanation) {
  QStringList rewrites;
  for (const Explanation::Rewrite& rewrite : explanation.rewrites)
    rewrites << qstring(fmt::format("{} ({})", rewrite.pass, rewrite.count));
  return rewrites.empty() ? "Nothing needed rewriting." : "Rewritten by " + rewrites.join(", ") + '.';
}

}  // namespace

FunctionPanel::FunctionPanel(Design& design, const Checker& checker, std::string id, Layout layout)
    : design_(design),
      checker_(checker),
      id_(std::move(id)),
      editor_(new FunctionEditor(layout == Layout::Tabs ? FunctionEditor::Height::Fits
                                                        : FunctionEditor::Height::Free)),
      problem_(make_paragraph({}, "error")),
      eager_(make_tool_button("Eager", "eager lines", "Show each line's value and time for one element")),
      tabs_(make_tab_bar("function views", "View of the function")),
      signatures_(make_paragraph({}, "muted")),
      pause_(new QTimer(this)) {
  lay_out(layout);
  pause_->setSingleShot(true);
  pause_->setInterval(kPauseAfterEditMs);
  connect(pause_, &QTimer::timeout, this, &FunctionPanel::probe);
  connect(editor_, &QPlainTextEdit::textChanged, this, &FunctionPanel::commit);
  connect(eager_, &QToolButton::toggled, this, [this, layout](bool on) {
    lines_box_->setVisible(on);
    if (on && layout == Layout::Tabs) tabs_->setCurrentIndex(0);
    probe();
  });
  connect(element_, &QSpinBox::valueChanged, this, &FunctionPanel::probe);
  connect(&design, &Design::renamed, this, [this](const std::string& old_id, const std::string& new_id) {
    if (old_id == id_) id_ = new_id;
  });
  connect(&design, &Design::changed, this, &FunctionPanel::show_text);
  connect(&design, &Design::meaning_changed, this, [this] {
    task_.abandon();
    up_to_date_ = false;
    probe_.failure.reset();
    editor_->annotate({});
    pause_->start();
  });
  connect(&checker, &Checker::changed, this, &FunctionPanel::show_check_results);
  show_text();
  show_check_results();
}

void FunctionPanel::lay_out(Layout layout) {
  QWidget* code = make_code_page();
  QWidget* graph = make_graph_page();
  signatures_->setObjectName("signatures");
  signatures_->setFont(code_font());
  signatures_->setAlignment(Qt::AlignTop);
  signatures_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  eager_->setCheckable(true);
  QList<QWidget*> pages{graph, signatures_};
  tabs_->addTab("Graph");
  tabs_->addTab("Signatures");
  QWidget* tabbed = this;

  if (layout == Layout::Tabs) {
    pages.prepend(code);
    tabs_->insertTab(0, "Function");
    tabs_->setCurrentIndex(0);
    graph_->setFixedHeight(250);
    QToolButton* larger =
        make_tool_button("↗", "larger editor", "Edit in a larger window, with the graph beside it");
    connect(larger, &QToolButton::clicked, this, &FunctionPanel::wants_window);
    make_column(this, kTight, {make_row(nullptr, {.spacing = 0}, {{tabs_, 1}, eager_, larger})});
  } else {
    QLabel* keys = make_label("Ctrl+Space completes. Esc leaves the editor.", "help");
    static_cast<QVBoxLayout*>(code->layout())
        ->insertLayout(0, make_row(nullptr, {.spacing = 0}, {{keys, 1}, eager_}));
    code->layout()->setContentsMargins(0, 0, 8, 0);
    tabbed = new QWidget;
    make_column(tabbed, {QMargins(8, 0, 0, 0), 4}, {tabs_});
    auto* halves = new QSplitter;
    halves->setHandleWidth(1);
    halves->addWidget(code);
    halves->addWidget(tabbed);
    halves->setSizes({6200, 3800});
    make_column(this, kTight, {halves});
  }
  // This is not a QStackedWidget, which would be as tall as its tallest page.
  for (QWidget* page : pages) {
    tabbed->layout()->addWidget(page);
    page->setVisible(page == pages.front());
  }
  connect(tabs_, &QTabBar::currentChanged, this, [this, pages](int tab) {
    for (QWidget* page : pages) page->setVisible(page == pages[tab]);
    if (!up_to_date_) probe();
  });
}

QWidget* FunctionPanel::make_code_page() {
  editor_->setObjectName("fn");
  editor_->setAccessibleName("Function");
  problem_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* page = new QWidget;
  make_column(page, kTight, {{editor_, 1}, problem_, lines_box_ = make_lines()});
  lines_box_->hide();
  return page;
}

QWidget* FunctionPanel::make_lines() {
  element_ = new QSpinBox;
  element_->setObjectName("eager element");
  element_->setAccessibleName("Element to run");
  element_->setPrefix("element ");
  element_->setRange(1, 999'999);
  element_->setKeyboardTracking(false);
  origin_ = make_paragraph({}, "help");
  lines_ = new QTreeWidget;
  lines_->setAccessibleName("Each line's value and time");
  lines_->setColumnCount(3);
  lines_->setHeaderHidden(true);
  lines_->setRootIsDecorated(false);
  lines_->setFont(text_font(11));
  lines_->setStyleSheet("QTreeWidget { padding: 0; } QTreeWidget::item { padding: 0 2px; }");
  lines_->header()->setMinimumSectionSize(16);
  lines_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  connect(lines_, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
    editor_->go_to({item->text(0).toInt(), 1});
  });

  auto* box = new QWidget;
  make_column(box, kTight, {make_row(nullptr, {}, {element_, {origin_, 1}}), lines_});
  return box;
}

QWidget* FunctionPanel::make_graph_page() {
  stages_ = make_tab_bar("graph stages", "Before or after optimisation");
  stages_->setFont(text_font(11));
  stages_->addTab("As traced");
  stages_->addTab("Optimised");
  graph_ = new GraphView;
  graph_note_ = make_paragraph({}, "help");
  graph_note_->setObjectName("graph note");
  connect(stages_, &QTabBar::currentChanged, this, &FunctionPanel::show_graph);
  connect(graph_, &GraphView::picked, this, [this](const QString& step) {
    show_note(*graph_note_,
              step.isEmpty() && probe_.explanation ? rewrites_of(*probe_.explanation) : step.left(400),
              "help");
  });
  connect(graph_, &GraphView::opened, this, [this](TextPosition place) {
    if (!editor_->isVisible()) tabs_->setCurrentIndex(0);
    editor_->go_to(place);
  });
  auto* page = new QWidget;
  make_column(page, kTight, {stages_, {graph_, 1}, graph_note_});
  return page;
}

void FunctionPanel::focus_editor() {
  if (!editor_->isVisible()) tabs_->setCurrentIndex(0);
  const std::vector<Problem> problems = problems_of(checker_, id_);
  const auto own = std::ranges::find(problems, "fn", &Problem::parameter);
  editor_->go_to(own == problems.end() ? TextPosition() : own->in_parameter);
}

void FunctionPanel::showEvent(QShowEvent* /*event*/) {
  if (!up_to_date_) probe();
}

void FunctionPanel::commit() {
  const QString typed = editor_->toPlainText();
  if (showing_ || typed == typed_ || !design_.document().node(id_)) return;  // highlighting is a change too
  text_ = typed_ = typed;
  // Typing merges a line at a time, so that one undo does not take all of it.
  design_.edit(
      "edit fn",
      [&](Document& document) {
        document.set_parameter(id_, "fn", value_of(typed, ParameterType::Function));
      },
      id_ + ".fn" + std::to_string(typed.count('\n')));
}

void FunctionPanel::show_text() {
  const QString stored = text_of(design_.document().parameter(id_, "fn"), ParameterType::Function);
  if (stored == text_ || (stored.isEmpty() && text_.trimmed().isEmpty())) return;
  text_ = stored;
  showing_ = true;
  replace_text(*editor_, stored);
  showing_ = false;
  typed_ = editor_->toPlainText();
}

void FunctionPanel::show_check_results() {
  ExternalNames external;
  if (const SignaturePtr input = checker_.input_signature(id_)) {
    for (const Field& field : *input)
      external.fields.push_back({qstring(field.name), qstring(to_string(field.type))});
  }
  for (const std::string& name : variable_names(design_.document())) {
    const QString value = qstring(to_flow_yaml(*find_variable(design_.document(), name)));
    external.variables.push_back({qstring(name), value.left(120)});
  }
  editor_->set_external_names(std::move(external));
  show_problem();
  show_signatures();
}

void FunctionPanel::show_problem() {
  const std::vector<Problem> problems = problems_of(checker_, id_);
  const auto own = std::ranges::find(problems, "fn", &Problem::parameter);
  const Problem* problem = own != problems.end() ? &*own : nullptr;
  if (probe_.failure && (!problem || problem->kind == ProblemKind::Warning)) problem = &*probe_.failure;
  editor_->mark_problem(problem);
  ui::show_problem(*problem_, problem);
}

// Probes only when a visible view needs the result, since probing checks the pipeline again.
void FunctionPanel::probe() {
  pause_->stop();
  task_.abandon();
  up_to_date_ = false;
  const bool eager = eager_->isChecked();
  if (!eager) {
    probe_.lines.clear();
    probe_.failure.reset();
    show_lines();
  }
  if (!isVisible() || (!eager && !graph_->isVisible() && !signatures_->isVisible())) return;
  if (eager) show_note(*origin_, "Running…", "help");
  Viewpoint view(design_, id_);
  view.first = element_->value() - 1;
  task_.start(
      [this, eager, view = std::move(view)](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        reply([this, probe = std::make_shared<Probe>(probe_function(view, eager, stop))] {
          probe_ = std::move(*probe);
          up_to_date_ = true;
          show_graph();
          show_signatures();
          show_lines();
        });
      });
}

// While the text does not trace, the last graph that it had stays in view.
void FunctionPanel::show_graph() {
  if (!probe_.explanation) return show_note(*graph_note_, probe_.problem, "error");
  const Explanation& function = *probe_.explanation;
  stages_->setTabText(0, "As traced: " + qstring(count_of(count_steps(function.traced), "step")));
  stages_->setTabText(1, "Optimised: " + qstring(count_of(count_steps(function.optimized), "step")));
  graph_->show_graph(stages_->currentIndex() == 0 ? function.traced : function.optimized,
                     field_names(*function.output));
  show_note(*graph_note_, rewrites_of(function), "help");
}

void FunctionPanel::show_signatures() {
  const Explanation* function = up_to_date_ && probe_.explanation ? &*probe_.explanation : nullptr;
  if (!function) return signatures_->setText(signatures_text(design_, checker_, id_));
  signatures_->setText(fields_text("takes", *function->input) + '\n' +
                       fields_text("returns", *function->output) + "\ntemporary memory\n  " +
                       (function->peak_is_lower_bound ? "at least " : "") +
                       bytes_text(function->peak_temporary_bytes) + " an element");
}

void FunctionPanel::show_lines() {
  lines_->clear();
  std::map<int, QString> notes;
  const auto slowest = std::ranges::max_element(probe_.lines, {}, &Probe::Line::seconds);
  for (const Probe::Line& line : probe_.lines) {
    const QString time = seconds_text(line.seconds);
    const QString value =
        (line.runs > 1 ? qstring(format_count(line.runs)) + " times, last " : "") + line.value;
    auto* item = new QTreeWidgetItem(lines_, {QString::number(line.number), time, value});
    item->setSizeHint(0, {20, kLineHeight});
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setFont(1, text_font(11, &line == &*slowest));
    item->setToolTip(2, plain_tooltip(value));
    notes[line.number] = time + "   " + value;
  }
  lines_->setFixedHeight(std::min(lines_->topLevelItemCount(), kMaxLinesShown) * kLineHeight + 12);
  lines_->setVisible(!notes.empty());
  editor_->annotate(std::move(notes));
  const bool ran = probe_.problem.isEmpty();
  show_note(*origin_,
            ran                  ? probe_.origin.section('/', -2)
            : probe_.explanation ? probe_.problem
                                 : "It cannot run yet.",
            "help");
  show_problem();
}

void open_function_window(Design& design, const Checker& checker, const std::string& id, QWidget* parent) {
  for (QDialog* open : parent->findChildren<QDialog*>("function window")) open->close();
  auto* window = new QDialog(parent, Qt::Tool);  // which leaves the main window's shortcuts working
  auto* panel = new FunctionPanel(design, checker, id, FunctionPanel::Layout::SideBySide);
  window->setObjectName("function window");
  window->setAttribute(Qt::WA_DeleteOnClose);
  window->resize(QSize(1180, 700).boundedTo(parent->screen()->availableSize() * 0.85));
  (new QVBoxLayout(window))->addWidget(panel);
  const auto follow = [window, panel, &design] {
    window->setWindowTitle("Function of " + qstring(panel->id()));
    if (!design.document().node(panel->id())) window->close();
  };
  QObject::connect(&design, &Design::changed, window, follow);
  QObject::connect(&design, &Design::replaced, window, &QWidget::close);
  follow();
  window->show();
  window->activateWindow();
  panel->focus_editor();
}

}  // namespace headrace::ui
