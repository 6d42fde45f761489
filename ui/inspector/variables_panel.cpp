#include "ui/inspector/variables_panel.h"

#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QRegularExpression>
#include <algorithm>

#include "core/text.h"
#include "function/syntax/lexer.h"
#include "pipeline/document/references.h"
#include "pipeline/variable_uses.h"
#include "ui/document/design.h"
#include "ui/inspector/statistics_task.h"
#include "ui/jobs/checker.h"
#include "ui/parameters/check_results.h"
#include "ui/parameters/value_text.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr size_t kMaxUsersNamed = 4;

QString users_text(const std::vector<VariableUse>& uses) {
  std::vector<std::string> users(uses.size());
  std::ranges::transform(uses, users.begin(),
                         [](const auto& use) { return use.node.empty() ? use.key : use.node; });
  users.erase(std::unique(users.begin(), users.end()), users.end());
  if (users.empty()) return "not used";
  const size_t others = users.size() - std::min(users.size(), kMaxUsersNamed);
  users.resize(users.size() - others);
  return qstring("used by " + join(users, ", ") + (others > 0 ? fmt::format(" and {} more", others) : ""));
}

}  // namespace

VariablesPanel::VariablesPanel(Design& design, const Checker& checker)
    : design_(design), checker_(checker), rows_layout_(new QVBoxLayout), buttons_(new QWidget) {
  auto* add = new QPushButton("Add a variable");
  add->setObjectName("add variable");
  auto* load = new QPushButton("From a file");
  load->setObjectName("load variable");
  auto* sources = new QMenu(load);
  sources->addAction("What a JSON file holds…", this, &VariablesPanel::add_from_file);
  QMenu* nodes = sources->addMenu("The statistics of");
  connect(sources, &QMenu::aboutToShow, this, [this, nodes] {
    list_nodes(*nodes, [this](const std::string& node) { add_statistics(design_, node, window()); });
  });
  load->setMenu(sources);
  make_row(buttons_, {QMargins()}, {add, load, spacer(1)});
  rows_layout_->setSpacing(5);

  make_column(
      this, {QMargins()},
      {make_label("VARIABLES", "heading"), new StatisticsOffer(design, checker), rows_layout_, buttons_,
       make_paragraph("Write ${name} in any parameter, or just the name in a function. On the command line, "
                      "--set name=value changes it.",
                      "help")});

  connect(add, &QPushButton::clicked, this, [this] { add_variable("name", Value::scalar("0")); });
  connect(&design, &Design::typing_finished, this, &VariablesPanel::commit_names);
  connect(&design, &Design::changed, this, &VariablesPanel::show_values);
  connect(&checker, &Checker::changed, this, &VariablesPanel::show_check_results);
  show_values();
}

bool VariablesPanel::shows(const Problem& problem) const {
  return std::ranges::any_of(rows_, [&problem](const Row& row) { return problem.variable == row.key; });
}

void VariablesPanel::show_values() {
  const std::vector<std::string> keys = variable_names(design_.document());
  if (!std::ranges::equal(rows_, keys, {}, &Row::key)) {
    for (const Row& row : std::exchange(rows_, {})) {
      row.widget->hide();
      row.widget->deleteLater();
    }
    for (const std::string& key : keys) add_row(key);
    show_check_results();
  }
  for (const Row& row : rows_) {
    const Value* variable = find_variable(design_.document(), row.key);
    const Value* file = file_of(variable);
    const Value& value = file ? *file : *variable;
    row.value->setAccessibleName((file ? "File of " : "Value of ") + qstring(row.key));
    if (read_yaml_or_text(row.value->text()) == value) continue;
    row.value->setText(yaml_or_text(value));
    if (!row.value->hasFocus())
      row.value->setCursorPosition(value.is_scalar() ? row.value->text().size() : 0);
  }
}

void VariablesPanel::show_check_results() {
  const std::vector<Problem> problems = checker_.problems();
  for (const Row& row : rows_) {
    const auto own =
        std::ranges::find_if(problems, [&row](const Problem& each) { return each.variable == row.key; });
    if (own != problems.end()) {
      show_problem(*row.note, &*own);
    } else {
      const Document& document = design_.document();
      const QString origin = file_of(find_variable(document, row.key)) ? "read from this JSON file; " : "";
      show_note(*row.note, origin + users_text(uses_of(document, row.key)), "help");
    }
  }
}

void VariablesPanel::add_row(const std::string& key) {
  const size_t index = rows_.size();
  const Row& row = rows_.emplace_back(
      Row{key, new QWidget, new QLineEdit(qstring(key)), new QLineEdit, make_paragraph({})});
  row.name->setObjectName("variable name");
  row.name->setAccessibleName("Variable name");
  row.name->setFixedWidth(92);
  row.value->setObjectName("variable value");
  row.value->setMaxLength(kMaxYamlBytes);
  row.note->setObjectName("variable note");
  row.note->setTextInteractionFlags(Qt::TextSelectableByMouse);
  QToolButton* browse = make_tool_button("…", "variable path", "Set it to a folder or a file");
  auto* menu = new QMenu(browse);
  connect(menu, &QMenu::aboutToShow, this, [this, menu, index] { fill_menu(*menu, index); });
  browse->setMenu(menu);
  browse->setPopupMode(QToolButton::InstantPopup);
  QToolButton* remove = make_tool_button("✕", "remove variable", "Remove the variable");

  auto* line = make_row(nullptr, {.spacing = 3}, {});
  make_column(row.widget, {QMargins(), 1}, {line, row.note});
  rows_layout_->addWidget(row.widget);
  // A new widget would come last in the window's order of Tab stops.
  QWidget* last = buttons_->findChild<QPushButton*>()->previousInFocusChain();
  while (!(last->focusPolicy() & Qt::TabFocus)) last = last->previousInFocusChain();
  for (QWidget* part : std::initializer_list<QWidget*>{row.name, row.value, browse, remove}) {
    line->addWidget(part);
    setTabOrder(std::exchange(last, part), part);
  }

  connect(row.name, &QLineEdit::editingFinished, this, &VariablesPanel::commit_names);
  connect(row.value, &QLineEdit::textEdited, this, [this, index](const QString& text) { type(index, text); });
  connect(remove, &QToolButton::clicked, this, [this, index] {
    design_.finish_typing();
    const std::string name = rows_[index].key;
    design_.edit("remove " + qstring(name), [&name](Document& document) { erase_variable(document, name); });
  });
}

void VariablesPanel::type(size_t row, const QString& text) {
  const std::string name = rows_[row].key;
  const auto change = [&](Document& document) {
    const Value typed = read_yaml_or_text(text);
    const bool is_path = file_of(find_variable(document, name)) && typed.is_scalar();
    set_variable(document, name, is_path ? loaded_from(typed) : typed);
  };
  design_.edit("edit " + qstring(name), change, "$" + name);
}

void VariablesPanel::fill_menu(QMenu& menu, size_t row) {
  menu.clear();
  menu.addAction("A folder…", this, [this, row] { choose(row, PathKind::Folder); });
  menu.addAction("Files…", this, [this, row] { choose(row, PathKind::Files); });
  menu.addAction("What a JSON file holds…", this, [this, row] { choose(row, PathKind::JsonFile); });
  const std::string name = rows_[row].key;
  const Value* file = file_of(find_variable(design_.document(), name));
  if (!file) return;
  menu.addAction("The path itself", this, [this, name, path = *file] {
    design_.edit("edit " + qstring(name), [&](Document& document) { set_variable(document, name, path); });
  });
  menu.addSeparator();
  list_nodes(*menu.addMenu("Fill the file with the statistics of"),
             [this, name](const std::string& node) { compute_statistics(design_, node, name, window()); });
}

void VariablesPanel::list_nodes(QMenu& menu, const std::function<void(const std::string&)>& choose) {
  menu.clear();
  for (const std::string& id : design_.document().node_ids())
    menu.addAction(menu_text(qstring(id)), this, [choose, id] { choose(id); });
  menu.setEnabled(!menu.isEmpty());
}

void VariablesPanel::add_variable(const std::string& stem, const Value& value) {
  design_.finish_typing();
  design_.edit("add a variable", [&](Document& document) {
    set_variable(document, unused_variable_name(document, stem), value);
  });
  rows_.back().widget->show();
  rows_.back().name->setFocus();
  rows_.back().name->selectAll();
}

void VariablesPanel::add_from_file() {
  const Value path = choose_path(this, PathKind::JsonFile, design_.document(), {});
  if (path.is_null()) return;
  QString stem = QFileInfo(qstring(path.text)).baseName().replace(QRegularExpression("\\W"), "_");
  if (!fn::is_name(stem.toStdString())) stem.prepend("data_");
  add_variable(stem.toStdString(), loaded_from(path));
}

void VariablesPanel::choose(size_t row, PathKind kind) {
  design_.finish_typing();
  const std::string name = rows_[row].key;
  const Value path = choose_path(this, kind, design_.document(), rows_[row].value->text());
  if (path.is_null()) return;
  design_.edit("edit " + qstring(name), [&](Document& document) {
    set_variable(document, name, kind == PathKind::JsonFile ? loaded_from(path) : path);
  });
}

void VariablesPanel::commit_names() {
  const auto row = std::ranges::find_if(rows_, [](const Row& each) { return each.name->isModified(); });
  if (row == rows_.end()) return;
  const std::string name = row->name->text().trimmed().toStdString();
  row->name->setModified(false);
  try {
    design_.edit("rename " + qstring(row->key), [&](Document& document) {
      rename_variable(document, row->key, name);
      row->key = name;  // so that the rows stay, and with them the focus
    });
    show_check_results();
  } catch (const Error& error) {
    show_problem(*row->note, &error.problem);
  }
  row->name->setText(qstring(row->key));
}

}  // namespace headrace::ui
