#pragma once

#include <QWidget>
#include <memory>

#include "ui/document/design.h"
#include "ui/editing/preset_fitter.h"
#include "ui/jobs/advisor_job.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/estimator.h"
#include "ui/jobs/runner.h"
#include "ui/samples/thumbnails.h"
#include "ui/window/welcome.h"

class QMenu;
class QMenuBar;
class QStackedWidget;

namespace headrace::ui {

class Canvas;
class DataPage;
class DesignFiles;
class Inspector;
class Palette;
class RunPanel;
class TopBar;
class VerdictBanner;
class Workspace;

class MainWindow : public QWidget {
  Q_OBJECT

 public:
  explicit MainWindow(const Catalogue& catalogue);
  ~MainWindow() override;

  Design& design() { return design_; }
  const Checker& checker() const { return checker_; }
  const Runner& runner() const { return runner_; }

  void show_welcome();
  // Opens a pipeline file or a trace. Returns false, after telling the user, if it could not. A trace is read
  // in the background, so its errors are shown later.
  bool open(const QString& path);
  void run();
  void watch(const WatchedJob& job);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void changeEvent(QEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void lay_out();
  void show_editor();
  // Several are the ranks of one job.
  void open_traces(const QStringList& paths);
  void show_data();
  void show_watched(const PipelineCopy& pipeline);
  void apply_fix(size_t fix);
  void choose_and_open();
  void open_export();
  void open_manual(const QString& page);
  // Asks which chain is meant, names it as the output, and goes on.
  void choose_chain(const QString& verb, const std::function<void()>& then);
  void pause_background_work();
  void raise_run_panel();
  void follow_run();
  void go_to(const Problem& problem);
  void show_title();

  // These are in menus.cpp.
  void add_menus();
  void add_tools();
  void add_file_menu(QMenu& menu);
  void add_edit_menu(QMenu& menu);
  void add_view_menu(QMenu& menu);
  void add_data_menu(QMenu& menu);
  void add_run_menu(QMenu& menu);
  void add_examples_menu(QMenu& menu);
  void add_help_menu(QMenu& menu);
  void add_theme_menu(QMenu& menu);
  void search_commands();
  std::vector<Command> recent_commands();
  std::vector<Command> job_commands();
  Welcome::Choices welcome_choices();

  Design design_;
  Checker checker_;
  Runner runner_;
  AdvisorJob advisor_;
  Estimator estimator_;
  Thumbnails thumbnails_;
  PresetFitter fitter_;
  CheckOptions run_options_;
  bool opening_for_a_job_ = false;

  QMenuBar* menus_;
  TopBar* top_bar_;
  Palette* palette_;
  Canvas* canvas_;
  Inspector* inspector_;
  RunPanel* run_panel_;
  VerdictBanner* verdict_;
  DataPage* data_;
  QStackedWidget* pages_ = nullptr;
  Workspace* workspace_ = nullptr;
  std::unique_ptr<DesignFiles> files_;
  BackgroundTask trace_reader_;
};

}  // namespace headrace::ui
