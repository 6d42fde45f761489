#include "ui/style/small_controls.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QListWidget>
#include <QStyle>
#include <QTabBar>
#include "ui/style/theme.h"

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

void add_list_heading(QListWidget& list, const QString& text, int height) {
  auto* heading = new QListWidgetItem(text.toUpper(), &list);
  heading->setFlags(Qt::NoItemFlags);
  heading->setFont(text_font(10, true));
  heading->setTextAlignment(Qt::AlignLeft | Qt::AlignBottom);
  heading->setSizeHint({0, height});
}

void show_note(QLabel& label, const QString& text, const char* role) {
  label.setText(text);
  label.setVisible(!text.isEmpty());
  if (label.property("role") == role) return;
  label.setProperty("role", role);
  label.style()->polish(&label);
}

void SearchBox::keyPressEvent(QKeyEvent* event) {
  const bool moves =
      QList<int>{Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown}.contains(event->key());
  moves ? void(QCoreApplication::sendEvent(results_, event)) : QLineEdit::keyPressEvent(event);
}

}  // namespace headrace::ui
