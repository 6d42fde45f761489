#pragma once

#include <QWidget>

#include "pipeline/descriptor.h"
#include "pipeline/document.h"

class QBoxLayout;
class QCheckBox;
class QLabel;
class QLineEdit;
class QMenu;
class QPlainTextEdit;
class QToolButton;

namespace headrace::ui {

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
  // Names that suit it: its value, the items of its list, or the names in its map.
  void suggest(QStringList names);
  void show_value(const Value* value);
  void show_problem(const Problem* problem);
  void finish_typing();

 signals:
  // `typed` edits may merge into one undo step.
  void edited(const headrace::Value& value, bool typed);
  // Of the variable that it refers to.
  void variable_edited(const std::string& name, const headrace::Value& value);
  void wants_variable(const headrace::Value& value);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void add_line(QBoxLayout& row);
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
  QCheckBox* check_ = nullptr;
  QPlainTextEdit* block_ = nullptr;
  EntryTable* table_ = nullptr;
  QToolButton* more_ = nullptr;
  QLabel* variable_;
  QLabel* problem_;
  bool showing_ = false;
};

}  // namespace headrace::ui
