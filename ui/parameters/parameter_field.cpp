#include "ui/parameters/parameter_field.h"

#include <QCheckBox>
#include <QComboBox>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSlider>
#include <QStyle>

#include "pipeline/document/references.h"
#include "pipeline/variable_uses.h"
#include "ui/code_editor/function_editor.h"
#include "ui/document/design.h"
#include "ui/parameters/check_results.h"
#include "ui/parameters/entry_table.h"
#include "ui/parameters/number_box.h"
#include "ui/parameters/path_choice.h"
#include "ui/parameters/python_names.h"
#include "ui/parameters/value_text.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kNameWidth = 128;
constexpr int kMaxNamesInMenu = 200;

bool is_callable(const ParameterSpec& spec) { return spec.name == "callable"; }
bool is_map(ParameterType type) { return type == ParameterType::ByName || type == ParameterType::Table; }

QString placeholder_of(const ParameterSpec& spec) {
  if (spec.required()) return "required";
  return qstring(spec.default_value.value_or("").empty() ? spec.when_absent.value_or("")
                                                         : *spec.default_value);
}

}  // namespace

ParameterField::ParameterField(ParameterSpec spec, const Document& document, bool takes_variables)
    : spec_(std::move(spec)),
      document_(document),
      takes_variables_(takes_variables),
      variable_(make_paragraph({}, "muted")),
      problem_(make_paragraph({}, "error")) {
  auto* row = make_row(nullptr, {.spacing = 2}, {});
  auto* layout = make_column(this, {QMargins(), 3}, {row});
  // An editor for long values gets the whole width, under its name.
  const bool is_block = spec_.type == ParameterType::Table || spec_.name == "note";
  const bool is_wide =
      is_block || is_path(spec_.type) || is_list(spec_.type) || is_map(spec_.type) || is_callable(spec_);
  QLabel* name = make_label(qstring(spec_.name));
  name->setMinimumWidth(std::max(kNameWidth, name->sizeHint().width() + 6));
  row->addWidget(name, is_wide ? 1 : 0);
  if (is_block) {
    layout->addWidget(make_block());
  } else {
    add_line(is_wide ? *static_cast<QBoxLayout*>(layout) : *row);
  }
  if (spec_.name != "note") add_buttons(*row);
  if (slider_) {
    const QMargins margins(name->minimumWidth() + 2, 0, more_->sizeHint().width() + 2, 0);
    layout->addLayout(make_row(nullptr, {margins}, {slider_}));
  }
  layout->addWidget(variable_);
  layout->addWidget(problem_);
  layout->addWidget(make_paragraph(prose(spec_.help), "help"));
  variable_->setObjectName(qstring(spec_.name) + " variable");
  variable_->hide();
  problem_->hide();

  QWidget* editor = is_block ? static_cast<QWidget*>(block_) : box_;
  editor->setObjectName(qstring(spec_.name));
  editor->setAccessibleName(qstring(spec_.name));
  editor->setAccessibleDescription(qstring(spec_.help));
  show_text({});
}

QWidget* ParameterField::make_block() {
  if (spec_.type == ParameterType::Text) {
    block_ = new QPlainTextEdit;
    block_->setFixedHeight(fontMetrics().lineSpacing() * 4 + 14);
    block_->setTabChangesFocus(true);
  } else {
    block_ = new FunctionEditor;
  }
  setFocusProxy(block_);
  connect(block_, &QPlainTextEdit::textChanged, this, [this] {
    if (!showing_) type(block_->toPlainText());
  });
  return block_;
}

void ParameterField::add_line(QBoxLayout& row) {
  if (spec_.type == ParameterType::Integer || spec_.type == ParameterType::Number) {
    auto* numbers = new NumberBox(spec_);
    box_ = numbers;
    line_ = numbers->editor();
    slider_ = numbers->make_slider();
    connect(numbers, &NumberBox::edited, this, &ParameterField::type);
  } else if (box_ = line_ = new QLineEdit; is_callable(spec_)) {
    connect(line_, &QLineEdit::editingFinished, this, &ParameterField::finish_typing);
    connect(line_, &QLineEdit::textEdited, this,
            [this] { show_note(*problem_, "Enter applies it.", "help"); });
  } else {
    connect(line_, &QLineEdit::textEdited, this, &ParameterField::type);
  }
  line_->setMaxLength(kMaxYamlBytes);
  row.addWidget(box_, 1);
  setFocusProxy(box_);
  if (spec_.type == ParameterType::Boolean) add_switch(row);
  if (spec_.type == ParameterType::Choice && !spec_.words.empty()) add_drop_down(row);
}

void ParameterField::add_drop_down(QBoxLayout& row) {
  words_ = new QComboBox;
  words_->setObjectName(qstring(spec_.name));
  words_->setAccessibleName(qstring(spec_.name));
  words_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  ignore_wheel(*words_);
  if (!spec_.default_value) words_->addItem(placeholder_of(spec_));
  for (const std::string& word : spec_.words) words_->addItem(qstring(word), qstring(word));
  row.addWidget(words_, 1);
  connect(words_, &QComboBox::activated, this, [this] {
    const std::string word = words_->currentData().toString().toStdString();
    pick(word == spec_.default_value.value_or("") ? Value() : Value::scalar(word));
  });
}

void ParameterField::add_switch(QBoxLayout& row) {
  check_ = new QCheckBox;
  check_->setObjectName(qstring(spec_.name));
  check_->setAccessibleName(qstring(spec_.name));
  row.addWidget(check_, 1);
  connect(check_, &QCheckBox::clicked, this, [this](bool checked) {
    const std::string word = checked ? "true" : "false";
    pick(word == spec_.default_value ? Value() : Value::scalar(word));
  });
}

void ParameterField::add_buttons(QBoxLayout& row) {
  const QString name = qstring(spec_.name);
  if (is_path(spec_.type) || is_callable(spec_)) {
    QToolButton* button = make_tool_button("Browse…", name + " browse", "Browse for " + name);
    row.addWidget(button);
    connect(button, &QToolButton::clicked, this,
            is_callable(spec_) ? &ParameterField::browse_for_callable : &ParameterField::browse);
  }
  if (is_list(spec_.type) || is_map(spec_.type)) {
    QToolButton* button = make_tool_button("Rows", name + " rows", "Edit " + name + " a row at a time");
    button->setCheckable(true);
    row.addWidget(button);
    connect(button, &QToolButton::toggled, this, &ParameterField::show_table);
  }
  more_ = make_tool_button("▾", name + " choices", "Choices for " + name + " (Alt+↓)");
  auto* menu = new QMenu(more_);
  more_->setFocusPolicy(block_ ? Qt::TabFocus : Qt::NoFocus);
  more_->setPopupMode(QToolButton::InstantPopup);
  more_->setMenu(menu);
  row.addWidget(more_);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] { fill_menu(*menu); });
}

void ParameterField::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Down || !box_ || !(box_->hasFocus() || (check_ && check_->hasFocus())))
    return QWidget::keyPressEvent(event);
  open_menu();
}

void ParameterField::open_menu() { more_->menu()->popup(more_->mapToGlobal(more_->rect().bottomLeft())); }

void ParameterField::show_table(bool shown) {
  if (!table_) {
    table_ = new EntryTable(is_map(spec_.type) ? Value::Kind::Map : Value::Kind::List);
    table_->setObjectName(qstring(spec_.name) + " table");
    table_->setAccessibleName("Rows of " + qstring(spec_.name));
    table_->suggest(names_);
    table_->show_value(value_);
    static_cast<QBoxLayout*>(layout())->insertWidget(2, table_);
    setTabOrder(focusProxy(), table_);
    connect(table_, &EntryTable::edited, this, [this](const Value& value, bool typed) {
      show_value(&value);
      emit edited(value, typed);
    });
  }
  table_->setVisible(shown);
  if (!shown) return;
  table_->setCurrentCell(table_->rowCount() - 1, 0);
  table_->setFocus();
}

void ParameterField::suggest(QStringList names) {
  names_ = std::move(names);
  if (table_) table_->suggest(names_);
}

void ParameterField::fill_menu(QMenu& menu) {
  const auto offer = [&](const QString& text, const Value& value) {
    menu.addAction(menu_text(text), this, [this, value] { pick(value); });
  };
  menu.clear();
  if (is_callable(spec_)) names_ = callables_near(line_->text().trimmed(), document_);
  for (const std::string& word : spec_.words) offer(qstring(word), Value::scalar(word));
  if (is_list(spec_.type)) {
    add_name_switches(menu);
  } else if (!is_map(spec_.type)) {
    for (const QString& name : names_.mid(0, kMaxNamesInMenu)) offer(name, Value::scalar(name.toStdString()));
  }
  menu.addSeparator();
  if (takes_variables_) add_variable_actions(menu);
  menu.addSeparator();
  offer(spec_.required() ? "Clear" : "Default (" + placeholder_of(spec_) + ")", {});
}

void ParameterField::add_name_switches(QMenu& menu) {
  for (const QString& name : names_.mid(0, kMaxNamesInMenu)) {
    const Value item = Value::scalar(name.toStdString());
    QAction* action = menu.addAction(menu_text(name), this, [this, item] {
      std::vector<Value> items = value_.items;
      if (std::erase(items, item) == 0) items.push_back(item);
      pick(items.empty() ? Value() : Value::list(items));
    });
    action->setCheckable(true);
    action->setChecked(std::ranges::count(value_.items, item) > 0);
  }
}

void ParameterField::add_variable_actions(QMenu& menu) {
  for (const std::string& name : variable_names(document_)) {
    const Value reference = Value::scalar(reference_to(name));
    menu.addAction(menu_text(qstring(reference.text)), this, [this, reference] { pick(reference); });
  }
  const std::string name = lone_reference(value_.text);
  if (const Value* variable = find_variable(document_, name)) {
    if (!file_of(variable))
      menu.addAction("Use the value of " + menu_text(qstring(name)), this,
                     [this, value = *variable] { pick(value); });
    return;
  }
  const Value value =
      value_.is_null() ? value_of(qstring(spec_.default_value.value_or("")), spec_.type) : value_;
  if (!value.is_null() && !refers_to_item(value))
    menu.addAction("Make it a variable", this, [this, value] { emit wants_variable(value); });
}

// If the path refers to a variable, the chosen path is stored in that variable.
void ParameterField::browse() {
  const std::string name = lone_reference(value_.text);
  const Value* variable = find_variable(document_, name);
  const Value chosen =
      choose_path(this, spec_.type == ParameterType::Folder ? PathKind::Folder : PathKind::Files, document_,
                  qstring((variable ? *variable : value_).text));
  if (chosen.is_null()) return;
  if (variable) return emit variable_edited(name, chosen);
  pick(chosen);
}

void ParameterField::browse_for_callable() {
  const Value file = choose_path(this, PathKind::PythonFile, document_, {});
  if (file.is_null()) return;
  const QStringList callables = callables_in(qstring(file.text), document_);
  if (callables.size() == 1) return pick(Value::scalar(callables.front().toStdString()));
  line_->setText(qstring(file.text) + ':');
  line_->setModified(true);
  line_->setFocus();
  if (!callables.empty()) open_menu();
}

void ParameterField::finish_typing() {
  if (!is_callable(spec_) || !line_->isModified()) return;
  line_->setModified(false);
  problem_->hide();
  pick(value_of(line_->text(), spec_.type));
}

void ParameterField::type(const QString& text) {
  const Value typed = value_of(text, spec_.type);
  if (typed == value_ && block_) return;  // highlighting counts as a change too
  value_ = typed;
  mixed_ = false;
  if (table_) table_->show_value(typed);
  emit edited(typed, true);
}

void ParameterField::pick(const Value& value) {
  if (line_ && line_->isModified()) show_text(text_of(&value, spec_.type));
  show_value(&value);
  emit edited(value, false);
}

void ParameterField::show_value(const Value* value) {
  const Value wanted = value ? *value : Value();
  if (std::exchange(mixed_, false) || wanted != value_) {  // else most often an echo of what is being typed
    value_ = wanted;
    show_text(text_of(value, spec_.type));
    if (table_) table_->show_value(value_);
  }
  show_variable();
}

void ParameterField::show_mixed() {
  mixed_ = true;
  value_ = {};
  show_text({});
  show_variable();
}

void ParameterField::show_variable() {
  const std::string name = lone_reference(value_.text);
  const Value* variable = takes_variables_ ? find_variable(document_, name) : nullptr;
  show_note(*variable_, variable ? qstring(name) + " = " + yaml_or_text(*variable).left(120) : QString(),
            "muted");
}

void ParameterField::show_text(const QString& text) {
  showing_ = true;
  if (block_) replace_text(*block_, text);
  showing_ = false;
  if (!line_) return;
  line_->setPlaceholderText(mixed_ ? "mixed" : placeholder_of(spec_));
  line_->setText(text);
  if (!line_->hasFocus() && !is_path(spec_.type)) line_->setCursorPosition(0);
  QWidget* stand_in = check_ ? static_cast<QWidget*>(check_) : words_;
  if (!stand_in) return;
  const QString word = text.isEmpty() ? placeholder_of(spec_) : text;
  const bool plain = check_ ? word == "true" || word == "false" : words_->findText(word) >= 0;
  if (check_) {
    check_->setCheckState(mixed_ ? Qt::PartiallyChecked : word == "true" ? Qt::Checked : Qt::Unchecked);
    check_->setTristate(mixed_);
  } else {
    words_->setPlaceholderText("mixed");
    words_->setCurrentIndex(mixed_ ? -1 : words_->findText(word));
  }
  stand_in->setVisible(plain);
  line_->setVisible(!plain);
  setFocusProxy(plain ? stand_in : line_);
}

void ParameterField::show_problem(const Problem* problem, bool wanted) {
  ui::show_problem(*problem_, problem);
  if (!box_) return;
  box_->setProperty("state", problem && problem->kind != ProblemKind::Warning ? "wrong"
                             : wanted                                         ? "wanted"
                                                                              : "");
  style()->polish(box_);
}

void bind_field(ParameterField& field, Design& design,
                const std::function<void(Document&, const Value&)>& store, const std::string& owner) {
  const std::string name = field.spec().name;
  QObject::connect(&field, &ParameterField::edited, &field, [=, &design](const Value& value, bool typed) {
    design.edit(
        "edit " + qstring(name), [&](Document& document) { store(document, value); },
        typed ? owner + "." + name : "");
  });
  QObject::connect(&field, &ParameterField::variable_edited, &field,
                   [&design](const std::string& variable, const Value& value) {
                     design.edit("edit " + qstring(variable),
                                 [&](Document& document) { set_variable(document, variable, value); });
                   });
  QObject::connect(&field, &ParameterField::wants_variable, &field, [=, &design](const Value& value) {
    design.edit("make " + qstring(name) + " a variable", [&](Document& document) {
      const std::string variable = unused_variable_name(document, name);
      set_variable(document, variable, value);
      store(document, Value::scalar(reference_to(variable)));
    });
  });
  QObject::connect(&design, &Design::typing_finished, &field, &ParameterField::finish_typing);
}

}  // namespace headrace::ui
