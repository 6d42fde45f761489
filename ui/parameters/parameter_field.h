#pragma once

#include <QWidget>

#include "pipeline/descriptor.h"
#include "pipeline/document/document.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QMenu;
class QPlainTextEdit;
class QToolButton;

namespace headrace::ui {

class Design;
class EntryTable;

// One parameter's name, editor and help, made from its spec. Each keystroke is reported at once, so it never
// holds anything that the document lacks. The exception is a Python callable, since each name on the way to
// the right one would be imported and run. Whatever the type, the editor takes `${variable}` text.
class ParameterField : public QWidget {
  Q_OBJECT

 public:
  // `document` supplies the variables and the folder that paths start from.
  ParameterField(ParameterSpec spec, const Document& document, bool takes_variables = true);

  const ParameterSpec& spec() const { return spec_; }
  // Sets the completions for its value, the items of its list, or the keys of its map.
  void suggest(QStringList names);
  void show_value(const Value* value);
  // For several nodes whose values differ.
  void show_mixed();
  // `wanted` marks an editor that still waits for its first value.
  void show_problem(const Problem* problem, bool wanted = false);
  void finish_typing();

 signals:
  // `typed` edits may merge into one undo step.
  void edited(const headrace::Value& value, bool typed);
  // The user has edited the variable that the parameter refers to.
  void variable_edited(const std::string& name, const headrace::Value& value);
  void wants_variable(const headrace::Value& value);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void add_line(QBoxLayout& row);
  void add_switch(QBoxLayout& row);
  void add_drop_down(QBoxLayout& row);
  void add_buttons(QBoxLayout& row);
  QWidget* make_block();
  void show_table(bool shown);
  void open_menu();
  void fill_menu(QMenu& menu);
  void add_name_switches(QMenu& menu);
  void add_variable_actions(QMenu& menu);
  void browse();
  void browse_for_callable();
  void show_text(const QString& text);
  void show_variable();
  void type(const QString& text);
  void pick(const Value& value);

  ParameterSpec spec_;
  const Document& document_;
  bool takes_variables_;
  Value value_;
  QStringList names_;
  QLineEdit* line_ = nullptr;
  QWidget* box_ = nullptr;  // the line, or the spin box that holds it
  QWidget* slider_ = nullptr;
  // These two stand in for the line, unless the value is one that they cannot show.
  QCheckBox* check_ = nullptr;
  QComboBox* words_ = nullptr;
  QPlainTextEdit* block_ = nullptr;
  EntryTable* table_ = nullptr;
  QToolButton* more_ = nullptr;
  QLabel* variable_;
  QLabel* problem_;
  bool showing_ = false;
  bool mixed_ = false;
};

// Makes the field's edits steps of the design. `store` writes a value, and typing merges by `owner`.
void bind_field(ParameterField& field, Design& design,
                const std::function<void(Document&, const Value&)>& store, const std::string& owner);

}  // namespace headrace::ui
