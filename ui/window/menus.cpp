#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QMenuBar>
#include <QUndoStack>

#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/document/commands.h"
#include "ui/document/examples.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/node_page.h"
#include "ui/style/text.h"
#include "ui/window/design_files.h"
#include "ui/window/main_window.h"
#include "ui/window/top_bar.h"

namespace headrace::ui {
namespace {

QAction* add(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
             const std::function<void()>& act) {
  QAction* action = menu.addAction(text);
  action->setShortcuts(keys);
  action->setShortcutVisibleInContextMenu(true);
  QObject::connect(action, &QAction::triggered, &menu, act);
  return action;
}

// For keys that mean something else, or nothing, in the rest of the window.
QAction* confine(QAction* action, QWidget* widget) {
  action->setShortcutContext(Qt::WidgetShortcut);
  widget->addAction(action);
  return action;
}

QString literal(QString text) { return text.replace("&", "&&"); }

}  // namespace

void MainWindow::add_menus() {
  QMenuBar& bar = top_bar_->menus();
  add_file_menu(*bar.addMenu("&File"));
  add_edit_menu(*bar.addMenu("&Edit"));
  add_view_menu(*bar.addMenu("&View"));
  add_run_menu(*bar.addMenu("&Run"));
  add_examples_menu(*bar.addMenu("E&xamples"));
}

void MainWindow::add_file_menu(QMenu& menu) {
  add(menu, "&New", {QKeySequence::New}, [this] { files_->create(); });
  add(menu, "&Open…", {QKeySequence::Open}, [this] { files_->choose_and_open(); });
  QMenu* recent = menu.addMenu("Open &recent");
  connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : DesignFiles::recent_files())
      add(*recent, literal(path), {}, [this, path] { open(path); });
    recent->setEnabled(!recent->isEmpty());
  });
  menu.addSeparator();
  add(menu, "&Save", {QKeySequence::Save}, [this] { files_->save(); });
  add(menu, "Save &As…", {{"Ctrl+Shift+S"}}, [this] { files_->save_as(); });
  menu.addSeparator();
  add(menu, "&Quit", {{"Ctrl+Q"}}, [this] { close(); });
}

void MainWindow::paste_text(const std::string& text) {
  try {
    paste(design_, text);
    canvas_->reveal_selection();
  } catch (const Error& error) {
    show_error(this, "That could not be pasted as nodes.", error.what());
  }
}

void MainWindow::add_edit_menu(QMenu& menu) {
  QAction* undo = design_.history().createUndoAction(&menu, "&Undo");
  QAction* redo = design_.history().createRedoAction(&menu, "&Redo");
  undo->setShortcut({"Ctrl+Z"});
  redo->setShortcuts({{"Ctrl+Shift+Z"}, {"Ctrl+Y"}});
  menu.addActions({undo, redo});
  menu.addSeparator();

  const auto on_canvas = [&](const char* text, const QList<QKeySequence>& keys,
                             const std::function<void()>& act) {
    return confine(add(menu, text, keys, act), canvas_);
  };
  const auto copy = [this] { QGuiApplication::clipboard()->setText(qstring(copy_selection(design_))); };
  const auto rename = [this] {
    if (NodePage* page = inspector_->node_page()) page->focus_name();
  };
  on_canvas("Add a &node…", {Qt::Key_Tab}, [this] { canvas_->search_nodes(); });
  add(menu, "Search the pa&lette", {QKeySequence::Find}, [this] { palette_->focus_search(); });
  on_canvas("&Paste", {QKeySequence::Paste},
            [this] { paste_text(QGuiApplication::clipboard()->text().toStdString()); });
  on_canvas("Select &all", {QKeySequence::SelectAll}, [this] {
    const std::vector<std::string> ids = design_.document().node_ids();
    design_.select({ids.begin(), ids.end()});
  });
  menu.addSeparator();
  const QList<QAction*> on_selection{
      on_canvas("&Copy", {QKeySequence::Copy}, copy),
      on_canvas("Dupl&icate", {{"Ctrl+D"}}, [this] { paste_text(copy_selection(design_)); }),
      add(menu, "Rena&me", {Qt::Key_F2}, rename),
      on_canvas("&Bypass", {Qt::Key_B}, [this] { toggle_bypass(design_); }),
      on_canvas("&Delete", {Qt::Key_Delete, Qt::Key_Backspace}, [this] { delete_selection(design_); })};
  const auto enable = [this, on_selection] {
    for (QAction* action : on_selection) action->setEnabled(!design_.selection().empty());
  };
  enable();
  connect(&design_, &Design::selection_changed, &menu, enable);
  connect(canvas_, &Canvas::menu_requested, &menu, [&menu](QPoint point) { menu.popup(point); });
}

void MainWindow::add_view_menu(QMenu& menu) {
  const auto zoom = [this](double factor) { canvas_->zoom_by(factor, canvas_->rect().center()); };
  add(menu, "Zoom &in", {{"Ctrl++"}, {"Ctrl+="}}, [zoom] { zoom(1.25); });
  add(menu, "Zoom &out", {{"Ctrl+-"}}, [zoom] { zoom(0.8); });
  confine(add(menu, "&Fit the pipeline", {Qt::Key_F}, [this] { canvas_->fit(); }), canvas_);
  menu.addSeparator();
  add(menu, "&Arrange the nodes", {{"Ctrl+L"}}, [this] {
    arrange_all(design_);
    canvas_->fit();
  });
}

void MainWindow::add_run_menu(QMenu& menu) {
  add(menu, "&Run or stop", {Qt::Key_F5, {"Ctrl+R"}}, [this] { runner_.busy() ? runner_.stop() : run(); });
  menu.addSeparator();
  QAction* eager = menu.addAction("&Eager functions");
  QAction* plain = menu.addAction("&No optimisation");
  eager->setObjectName("eager");
  eager->setToolTip("Runs every statement as it is written, one element at a time.");
  plain->setToolTip("No rewrites, and one element at a time. The elements are the same.");
  menu.setToolTipsVisible(true);
  for (QAction* action : {eager, plain}) {
    action->setCheckable(true);
    connect(&design_, &Design::replaced, action, [action] { action->setChecked(false); });
    connect(action, &QAction::toggled, this, [this, eager, plain] {
      run_options_.eager = eager->isChecked();
      run_options_.optimize = !plain->isChecked();
      QStringList modes;
      if (run_options_.eager) modes << "eager";
      if (!run_options_.optimize) modes << "no optimisation";
      top_bar_->show_mode(modes.join(", "));
    });
  }
}

void MainWindow::add_examples_menu(QMenu& menu) {
  QString heading;
  for (const Example& example : load_examples()) {
    if (std::exchange(heading, example.heading) != example.heading) {
      menu.addSeparator();
      menu.addAction(literal(heading.toUpper()))->setEnabled(false);
    }
    add(menu, literal(example.title), {}, [this, example] {
      files_->open_example(example);
    })->setObjectName(example.name);
  }
}

}  // namespace headrace::ui
