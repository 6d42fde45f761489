#pragma once

#include <QLineEdit>
#include <QToolButton>

class QLabel;
class QListWidget;
class QTabBar;

// Small controls that several views share.
namespace headrace::ui {

// The button shows `sign`, and gives `purpose` as its tooltip and accessible name.
QToolButton* make_tool_button(const QString& sign, const QString& name, const QString& purpose);
QTabBar* make_tab_bar(const QString& name, const QString& purpose);

void add_list_heading(QListWidget& list, const QString& text, int height);
// Shows the text in the style of `role`. Empty text hides the label.
void show_note(QLabel& label, const QString& text, const char* role);

// A search box that passes the keys that move up and down on to its list of results.
class SearchBox : public QLineEdit {
 public:
  explicit SearchBox(QWidget* results) : results_(results) {}

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QWidget* results_;
};

}  // namespace headrace::ui
