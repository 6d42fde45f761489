#include "ui/style/small_controls.h"

#include <QLabel>
#include <QStyle>
#include <QTabBar>

namespace headrace::ui {

QToolButton* make_tool_button(const QString& sign, const QString& name, const QString& purpose) {
  auto* button = new QToolButton;
  button->setText(sign);
  button->setObjectName(name);
  button->setAccessibleName(purpose);
  button->setToolTip(purpose);
  return button;
}

QTabBar* make_tab_bar(const QString& name, const QString& purpose) {
  auto* tabs = new QTabBar;
  tabs->setObjectName(name);
  tabs->setAccessibleName(purpose);
  tabs->setDrawBase(false);
  tabs->setExpanding(false);
  tabs->setUsesScrollButtons(false);
  tabs->setStyleSheet("QTabBar::tab { padding: 3px 5px 4px; }");
  return tabs;
}

void show_note(QLabel& label, const QString& text, const char* role) {
  label.setText(text);
  label.setVisible(!text.isEmpty());
  if (label.property("role") == role) return;
  label.setProperty("role", role);
  label.style()->polish(&label);
}

}  // namespace headrace::ui
