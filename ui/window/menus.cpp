#include <QActionGroup>
#include <QDir>
#include <QFileDialog>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QStackedWidget>
#include <QUndoStack>

#include "recording/watching.h"
#include "ui/canvas/actions.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/data/data_page.h"
#include "ui/document/examples.h"
#include "ui/editing/presets.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/node_page.h"
#include "ui/run/run_panel.h"
#include "ui/style/text.h"
#include "ui/window/design_files.h"
#include "ui/window/main_window.h"
#include "ui/window/top_bar.h"
#include "ui/window/verdict_banner.h"
#include "ui/window/workspace.h"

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

void add_heading(QMenu& menu, const QString& text) {
  QAction* heading = menu.addAction(menu_text(text));
  heading->setEnabled(false);
  heading->setProperty("heading", true);
}

// It is filled each time that it opens.
void add_list(QMenu& parent, const QString& title, const QString& if_empty,
              const std::function<std::vector<Command>()>& commands) {
  QMenu* menu = parent.addMenu(title);
  QObject::connect(menu, &QMenu::aboutToShow, menu, [=] {
    menu->clear();
    for (const Command& command : commands()) add(*menu, menu_text(command.title), {}, command.act);
    if (menu->isEmpty()) add_heading(*menu, if_empty);
  });
}

// In an open menu a letter chooses an entry, even one that is elsewhere a shortcut on its own.
class MnemonicsFirst : public QObject {
 public:
  using QObject::QObject;

  bool eventFilter(QObject* /*menu*/, QEvent* event) override {
    if (event->type() != QEvent::ShortcutOverride) return false;
    const auto& key = *static_cast<QKeyEvent*>(event);
    if (key.modifiers() != Qt::NoModifier || key.key() < Qt::Key_A || key.key() > Qt::Key_Z) return false;
    event->accept();
    return true;
  }
};

QString from_home(const QString& path) {
  return path.startsWith(QDir::homePath() + '/') ? '~' + path.mid(QDir::homePath().size()) : path;
}

}  // namespace

void MainWindow::add_menus() {
  QMenuBar& bar = *menus_;
  bar.setNativeMenuBar(false);
  add_file_menu(*bar.addMenu("&File"));
  add_edit_menu(*bar.addMenu("&Edit"));
  QMenu& view = *bar.addMenu("&View");
  add_view_menu(view);
  view.addMenu("&Timeline and charts")->addActions(run_panel_->view_actions());
  add_theme_menu(*view.addMenu("T&heme"));
  add_data_menu(*bar.addMenu("&Data"));
  add_run_menu(*bar.addMenu("&Run"));
  add_examples_menu(*bar.addMenu("E&xamples"));
  add_help_menu(*bar.addMenu("&Help"));
  auto* mnemonics = new MnemonicsFirst(&bar);
  for (QMenu* menu : bar.findChildren<QMenu*>()) menu->installEventFilter(mnemonics);
}

void MainWindow::add_tools() {
  using Side = TopBar::Side;
  const auto add_all = [this](Side side, const QStringList& names) {
    for (const QString& name : names)
      top_bar_->add_tool(side, name.isEmpty() ? nullptr : menus_->findChild<QAction*>(name),
                         name == "export" || name == "data");
  };
  add_all(Side::BeforeRun, {"new", "open", "save", "", "undo", "redo", "", "arrange", "fit", ""});
  add_all(Side::AfterRun, {"data", "pin", "eager", "export"});
  add_all(Side::FarRight, {""});
  for (QAction* panel : workspace_->panel_actions()) top_bar_->add_tool(Side::FarRight, panel);
}

void MainWindow::add_file_menu(QMenu& menu) {
  add(menu, "&New", {QKeySequence::New}, [this] { files_->create(); })->setObjectName("new");
  add(menu, "&Open…", {QKeySequence::Open}, [this] { choose_and_open(); })->setObjectName("open");
  add_list(menu, "Open &recent", "No recent files", [this] { return recent_commands(); });
  menu.addSeparator();
  add(menu, "&Save", {QKeySequence::Save}, [this] { files_->save(); })->setObjectName("save");
  add(menu, "Save &As…", {{"Ctrl+Shift+S"}}, [this] { files_->save_as(); });
  QAction* exporting = add(menu, "&Export…", {{"Ctrl+E"}}, [this] { open_export(); });
  exporting->setObjectName("export");
  exporting->setIconText("Export…");
  exporting->setToolTip("The command that runs it headless, a bundle, code, pictures and tables (Ctrl+E)");
  menu.addSeparator();
  add(menu, "&Quit", {{"Ctrl+Q"}}, [this] { close(); });
}

void MainWindow::add_edit_menu(QMenu& menu) {
  QAction* undo = design_.history().createUndoAction(&menu, "&Undo");
  QAction* redo = design_.history().createRedoAction(&menu, "&Redo");
  undo->setObjectName("undo");
  redo->setObjectName("redo");
  undo->setShortcut({"Ctrl+Z"});
  redo->setShortcuts({{"Ctrl+Shift+Z"}, {"Ctrl+Y"}});
  menu.addActions({undo, redo});
  menu.addSeparator();

  const auto focus_inspector = [this](const std::string& parameter) {
    workspace_->reveal(inspector_);
    if (NodePage* page = inspector_->node_page())
      parameter.empty() ? page->focus_name() : page->focus_parameter(parameter);
  };
  add_editing_actions(menu, *canvas_, design_, focus_inspector);
  add(menu, "Search the pa&lette", {QKeySequence::Find}, [this] {
    workspace_->reveal(palette_);
    palette_->focus_search();
  });
}

void MainWindow::add_view_menu(QMenu& menu) {
  add_viewing_actions(menu, *canvas_, design_);
  menu.addSeparator();
  QMenu& panels = *menu.addMenu("&Panels");
  int number = 0;
  for (QAction* panel : workspace_->panel_actions()) {
    panel->setShortcut(QString("Ctrl+%1").arg(++number));
    panel->setToolTip("Show or hide the panel " + panel->text());
    panels.addAction(panel);
  }
  panels.addSeparator();
  add(panels, "&Maximise or restore", {{"Ctrl+M"}}, [this] { workspace_->toggle_maximised(); });
  add(panels, "&Reset the layout", {}, [this] { workspace_->reset_layout(); });
}

void MainWindow::add_data_menu(QMenu& menu) {
  QAction* toggle = add(menu, "Show the &data", {Qt::Key_F6}, [this] {
    if (data_->isVisible()) return show_editor();
    data_->open(std::nullopt);
    show_data();
  });
  toggle->setObjectName("data");
  toggle->setCheckable(true);
  toggle->setIconText("Data");
  toggle->setToolTip("Browse, inspect and augment the data, or go back to the canvas");
  connect(pages_, &QStackedWidget::currentChanged, toggle, [this, toggle] {
    toggle->setChecked(pages_->currentWidget() == data_);
    for (QAction* panel : workspace_->panel_actions()) panel->setVisible(!toggle->isChecked());
  });
  menu.addSeparator();
  int number = 0;
  for (const char* title :
       {"&Browse the samples", "&Report on the whole set", "Augmentation s&tudio", "&Go to a step"}) {
    add(menu, title, {QString("Ctrl+Shift+F%1").arg(number + 1)},
        [this, tab = static_cast<DataPage::Tab>(number)] {
          data_->open(tab);
          show_data();
          data_->focus_view();
        });
    ++number;
  }
  menu.addSeparator();
  menu.addMenu("&Add")->addActions(data_->additions());
}

void MainWindow::add_run_menu(QMenu& menu) {
  add(menu, "&Run or stop", {Qt::Key_F5, {"Ctrl+R"}}, [this] { runner_.busy() ? runner_.stop() : run(); });
  add_list(menu, "&Watch a job", "None here was started with --watch or watch=True",
           [this] { return job_commands(); });
  add(menu, "Open the ran&ks' traces…", {}, [this] {
    open_traces(QFileDialog::getOpenFileNames(this, "A trace from each rank", {}, "Traces (*.json)"));
  });
  menu.addSeparator();
  menu.addActions(verdict_->button_actions());
  menu.addSeparator();
  QAction* pin = add(menu, "&Pin as baseline", {{"Ctrl+B"}}, [this] {
    run_panel_->pin_baseline();
    run_panel_->show_comparison();
  });
  QAction* forget = add(menu, "For&get the baseline", {}, [this] { run_panel_->clear_baseline(); });
  pin->setObjectName("pin");
  pin->setToolTip("Pin this run as the baseline, to compare later ones with it");
  const auto enable = [this, pin, forget] {
    pin->setEnabled(runner_.profile() != nullptr && !runner_.busy());
    forget->setEnabled(run_panel_->has_baseline());
  };
  enable();
  connect(&runner_, &Runner::state_changed, &menu, enable);
  connect(run_panel_, &RunPanel::baseline_changed, &menu, enable);
  menu.addSeparator();
  QAction* eager = menu.addAction("&Eager functions");
  QAction* plain = menu.addAction("&No optimisation");
  eager->setObjectName("eager");
  eager->setToolTip("Eager functions: runs every statement as it is written, one element at a time.");
  plain->setToolTip("No rewrites, and one element at a time. The elements are the same.");
  menu.setToolTipsVisible(true);
  for (QAction* action : {eager, plain}) {
    action->setCheckable(true);
    connect(&design_, &Design::replaced, action, [action] { action->setChecked(false); });
    connect(action, &QAction::toggled, this, [this, eager, plain] {
      run_options_.eager = eager->isChecked();
      run_options_.optimize = !plain->isChecked();
      advisor_.set_automatic(!run_options_.eager && run_options_.optimize);
      top_bar_->show_mode(run_options_.optimize ? "" : "no optimisation");
    });
  }
}

void MainWindow::add_examples_menu(QMenu& menu) {
  QString heading;
  QMenu* group = &menu;
  for (const Example& example : load_examples()) {
    if (std::exchange(heading, example.heading) != example.heading) group = menu.addMenu(menu_text(heading));
    add(*group, menu_text(example.title), {}, [this, example] {
      files_->open_example(example);
    })->setObjectName(example.name);
  }
}

void MainWindow::add_theme_menu(QMenu& menu) {
  auto* group = new QActionGroup(&menu);
  const std::pair<const char*, ThemeChoice> choices[] = {{"As the &system's", ThemeChoice::System},
                                                         {"&Light", ThemeChoice::Light},
                                                         {"&Dark", ThemeChoice::Dark}};
  for (const auto& [title, choice] : choices) {
    QAction* action = group->addAction(add(menu, title, {}, [choice = choice] { choose_theme(choice); }));
    action->setCheckable(true);
    action->setChecked(choice == theme_choice());
  }
}

void MainWindow::add_help_menu(QMenu& menu) {
  add(menu, "&Manual", {QKeySequence::HelpContents}, [this] { open_manual("README.md"); });
  add(menu, "The &designer", {}, [this] { open_manual("docs/designer.md"); });
  add(menu, "&Built-in functions", {}, [this] { open_manual("docs/builtins.md"); });
  add(menu, "&Nodes and their parameters", {{"Shift+F1"}}, [this] {
    open_manual("docs/nodes.md#" + qstring(design_.document().type_of(design_.selected_node())));
  });
  menu.addSeparator();
  add(menu, "&Search commands and keys…", {{"Ctrl+K"}, {"Ctrl+Shift+P"}, Qt::Key_F3},
      [this] { search_commands(); });
  add(menu, "&Welcome page", {}, [this] { show_welcome(); });
  add(menu, "&About Headrace", {}, [this] {
    QMessageBox::about(
        this, "Headrace",
        "Headrace " + QGuiApplication::applicationVersion() +
            " designs, runs and explains the input pipelines that feed training.\n\nThe designer uses Qt "
            "Charts, under the GNU GPL, version 3. Help ▸ Manual ▸ Installing says what that means.");
  });
}

void MainWindow::search_commands() {
  std::vector<Command> commands = commands_in(*menus_);
  for (const auto* types : {&design_.catalogue().descriptors(), &preset_nodes()}) {
    for (const NodeDescriptor& type : *types)
      commands.push_back({qstring(type.title), "Add a node", {}, [this, &type] { canvas_->append(type); }});
  }
  for (const std::string& id : design_.document().node_ids())
    commands.push_back({qstring(id), "Go to a node", {}, [this, id] { go_to({.node = id}); }});
  new CommandSearch(std::move(commands), this);
}

std::vector<Command> MainWindow::recent_commands() {
  std::vector<Command> commands;
  for (const QString& path : DesignFiles::recent_files())
    commands.push_back({from_home(path), "Recent", {}, [this, path] { open(path); }});
  return commands;
}

std::vector<Command> MainWindow::job_commands() {
  std::vector<Command> commands;
  for (const WatchedJob& job : watched_jobs())
    commands.push_back({qstring(job.title), "Running now", {}, [this, job] { watch(job); }});
  return commands;
}

Welcome::Choices MainWindow::welcome_choices() {
  Welcome::Choices choices{.own_work = job_commands()};
  std::ranges::copy(recent_commands(), std::back_inserter(choices.own_work));
  choices.starts = {{.title = "New pipeline", .act = [this] { files_->create(); }},
                    {.title = "Open a pipeline or a trace…", .act = [this] { choose_and_open(); }},
                    {.title = "Take the tour", .act = [this] { open_manual("docs/designer-tour.md"); }}};
  return choices;
}

}  // namespace headrace::ui
