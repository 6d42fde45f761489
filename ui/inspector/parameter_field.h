#pragma once

#include <QWidget>

#include "pipeline/descriptor.h"
#include "pipeline/document.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QMenu;
class QPlainTextEdit;

namespace headrace::ui {

// One parameter's name, editor and help, made from its spec. Each keystroke is reported at once, so it never
// holds anything that the document lacks. Whatever the type, the editor takes `${variable}` text.
class ParameterField : public QWidget {
  Q_OBJECT

 public:
  // `document` supplies the variables and the folder that paths start from.
  ParameterField(ParameterSpec spec, const Document& document);

  const ParameterSpec& spec() const { return spec_; }
  void set_choices(std::vector<std::string> words) { spec_.words = std::move(words); }
  void show_value(const Value* value);
  void show_problem(const Problem* problem);

 signals:
  // `typed` edits may merge into one undo step.
  void edited(const headrace::Value& value, bool typed);

 private:
  QWidget* make_line();
  QWidget* make_block();
  void fill_menu(QMenu& menu);
  void browse();
  void show_text(const QString& text);
  void pick(const Value& value);

  ParameterSpec spec_;
  const Document& document_;
  Value value_;
  QLineEdit* line_ = nullptr;
  QCheckBox* check_ = nullptr;
  QPlainTextEdit* block_ = nullptr;
  QLabel* problem_;
  bool showing_ = false;
};

}  // namespace headrace::ui
