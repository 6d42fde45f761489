#pragma once

#include <QToolButton>

class QLabel;
class QTabBar;

// Controls that suit the narrow column of the inspector and the preview.
namespace headrace::ui {

// It shows a sign, and tells the pointer and a screen reader its purpose.
QToolButton* make_tool_button(const QString& sign, const QString& name, const QString& purpose);
QTabBar* make_tab_bar(const QString& name, const QString& purpose);

// In the look of `role`; empty text hides the label.
void show_note(QLabel& label, const QString& text, const char* role);

}  // namespace headrace::ui
