#pragma once

#include <QFrame>
#include <functional>
#include <vector>

class QLineEdit;
class QMenuBar;
class QTreeWidget;

namespace headrace::ui {

struct Command {
  QString title;
  QString place;  // "View", "Add a node"
  QString keys;
  std::function<void()> act;
  bool enabled = true;
};

// Lists the current entries of the menus and their sub-menus.
std::vector<Command> commands_in(const QMenuBar& menus);

// A pop-up that finds a command by parts of its words. It deletes itself when it closes.
class CommandSearch : public QFrame {
  Q_OBJECT

 public:
  CommandSearch(std::vector<Command> commands, QWidget* window);

 private:
  void fill();
  void choose();

  std::vector<Command> commands_;
  QTreeWidget* list_;
  QLineEdit* search_;
};

}  // namespace headrace::ui
