#pragma once

#include <QFrame>

#include "ui/code_editor/completion.h"

class QLabel;
class QListWidget;

namespace headrace::ui {

// A popup at an editor's cursor that leaves the keyboard focus in the editor. It shows a list of completions
// with the current one's help, or the signature of the call being typed.
class CompletionPopup : public QFrame {
  Q_OBJECT

 public:
  explicit CompletionPopup(QWidget* editor);

  // `line` is the cursor's rectangle on the screen.
  void show_choices(std::vector<Completion> choices, const QRect& line);
  void show_call(const CallHelp& call, const QRect& line);

  const Completion* current() const;  // null unless it shows choices
  void step(int by);

 signals:
  void clicked();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void show_help(const QString& signature_html, const QString& help);
  void place();

  std::vector<Completion> choices_;
  QRect line_;
  QListWidget* list_;
  QLabel* help_;
};

}  // namespace headrace::ui
