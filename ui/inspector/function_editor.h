#pragma once

#include <QPlainTextEdit>

namespace headrace::ui {

// Edits the function language: highlighting, indentation, line numbers, and a mark on the line in error.
// It is as tall as its text, since the inspector around it scrolls.
class FunctionEditor : public QPlainTextEdit {
  Q_OBJECT

 public:
  FunctionEditor();

  // Counted from 1; line 0 clears the mark.
  void mark_error(int line, int column);
  int error_line() const { return error_line_; }

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void break_line();
  void shift_lines(bool inwards);
  void paint_gutter();
  void fit_height();

  QWidget* gutter_;
  int error_line_ = 0;
};

}  // namespace headrace::ui
