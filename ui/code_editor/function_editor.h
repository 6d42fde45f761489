#pragma once

#include <QPlainTextEdit>
#include <map>

#include "core/error.h"
#include "ui/code_editor/completion.h"

namespace headrace::ui {

class CompletionPopup;

// Edits the function language: highlighting, indentation, line numbers, matching brackets, completion, and a
// mark on what is wrong.
class FunctionEditor : public QPlainTextEdit {
  Q_OBJECT

 public:
  // With Fits the editor grows with its text, since the inspector around it scrolls.
  enum class Height { Fits, Free };

  explicit FunctionEditor(Height height = Height::Fits);

  // The editor offers no completions until it has been given these.
  void set_external_names(ExternalNames external) { external_names_ = std::move(external); }
  void go_to(TextPosition place);

  // Null clears the mark.
  void mark_problem(const Problem* problem);
  int error_line() const { return problem_.in_parameter.line; }
  // Shows each note after the line with that number, where there is room.
  void annotate(std::map<int, QString> notes);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  const CodeTokens& code();
  QTextCursor cursor_at(TextPosition place) const;
  bool handle_popup_key(const QKeyEvent& event);
  void edit_with(QKeyEvent* event);
  void update_popup(bool offer_choices);
  void accept_choice();
  void break_line();
  void shift_lines(bool inwards);
  void show_marks();
  void paint_gutter();
  void fit_height();

  CodeTokens code_;  // use code(), which brings it up to date
  QWidget* gutter_;
  CompletionPopup* popup_;
  std::optional<ExternalNames> external_names_;
  int completed_from_ = 0;
  bool typing_ = false;
  Problem problem_;
  QTextCursor error_span_;  // the word in error; it moves with the text
  std::map<int, QString> notes_;
};

// Leaves the cursor where the change ends, as an editor's own undo would.
void replace_text(QPlainTextEdit& editor, const QString& text);

}  // namespace headrace::ui
