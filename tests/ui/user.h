#pragma once

#include <QMenu>
#include <QTemporaryDir>
#include <QTimer>
#include <deque>

#include "tests/support/suite.h"
#include "ui/canvas/canvas.h"
#include "ui/window/main_window.h"

namespace headrace::ui {

// What the labels in a widget say, a label to a line.
QString labels_in(const QWidget* widget);

// A window, a scratch folder, and the things that a person does there, as mouse and key events.
class User {
 public:
  explicit User(const std::string& pipeline = {});

  MainWindow window;
  QTemporaryDir folder;

  template <typename Widget>
  Widget* find(const QString& name = {}) {
    for (Widget* widget : window.findChildren<Widget*>(name)) {
      if (widget->isVisible()) return widget;
    }
    return nullptr;
  }
  Canvas& canvas() { return *find<Canvas>(); }
  std::string text() { return window.design().document().to_text(); }
  // As flow YAML; empty when it is not set.
  std::string parameter(const std::string& id, const std::string& name);
  const Card& card(const std::string& id) { return *canvas().scene().card(id); }

  // Points on the canvas.
  QPoint centre(const std::string& id);
  QPoint output(const std::string& id);
  QPoint input(const std::string& id, const std::string& port = "input", int index = 0);

  void drag(QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
  // Returns the new node's id.
  std::string drag_from_palette(const QString& title, QPoint to);
  // A file or a folder, as from a file manager.
  static void drop(const QString& path, QWidget& onto, QPoint at);
  void click(const std::string& id);
  void click_button(const QString& name);
  // Replaces what the inspector's editor of that name holds, and leaves the cursor there.
  void type(const QString& editor, const QString& text);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});

  // The one thing that the banner says, headline and details.
  std::string banner();
  bool wait_for_check();
  Runner::State run_to_end();

  // Queues the answer to a dialog that is about to open: the text of a button, or a file's path.
  void will_answer(const QString& answer) { answers_.push_back(answer); }
  QStringList messages;  // what the message boxes said

  QString write(const QString& name, const std::string& contents) const;
  std::string read(const QString& name) const;

 private:
  void answer_dialog();

  std::deque<QString> answers_;
  QTimer dialog_watch_;
};

// Qt 6.8's menus ignore a click unless the mouse has moved since they opened.
inline void click_entry(QMenu& menu, QAction* entry) {
  const QPoint middle = menu.actionGeometry(entry).center();
  for (int left = 8; left >= 0; --left) QTest::mouseMove(menu.windowHandle(), middle - QPoint(left, 0));
  QTest::mouseClick(&menu, Qt::LeftButton, {}, middle);
}

}  // namespace headrace::ui
