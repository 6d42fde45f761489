#pragma once

#include <QToolButton>

class QLabel;
class QTabBar;

// Controls that suit the narrow column of the inspector and the preview.
namespace headrace::ui {

// The button shows `sign`, and gives `purpose` as its tooltip and accessible name.
QToolButton* make_tool_button(const QString& sign, const QString& name, const QString& purpose);
QTabBar* make_tab_bar(const QString& name, const QString& purpose);

// Shows the text in the style of `role`. Empty text hides the label.
void show_note(QLabel& label, const QString& text, const char* role);

}  // namespace headrace::ui
