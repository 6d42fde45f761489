#include <QMenu>
#include <QMenuBar>
#include <QUndoStack>

#include "ui/canvas/actions.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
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

void MainWindow::add_edit_menu(QMenu& menu) {
  QAction* undo = design_.history().createUndoAction(&menu, "&Undo");
  QAction* redo = design_.history().createRedoAction(&menu, "&Redo");
  undo->setShortcut({"Ctrl+Z"});
  redo->setShortcuts({{"Ctrl+Shift+Z"}, {"Ctrl+Y"}});
  menu.addActions({undo, redo});
  menu.addSeparator();

  const auto focus_inspector = [this](const std::string& parameter) {
    if (NodePage* page = inspector_->node_page())
      parameter.empty() ? page->focus_name() : page->focus_parameter(parameter);
  };
  add_editing_actions(menu, *canvas_, design_, focus_inspector);
  add(menu, "Search the pa&lette", {QKeySequence::Find}, [this] { palette_->focus_search(); });
}

void MainWindow::add_view_menu(QMenu& menu) { add_viewing_actions(menu, *canvas_, design_); }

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
