#pragma once

#include <QWidget>
#include <memory>

#include "ui/document/checker.h"
#include "ui/document/design.h"
#include "ui/run/runner.h"

class QMenu;
class QSplitter;

namespace headrace::ui {

class Canvas;
class DesignFiles;
class Inspector;
class Palette;
class RunPanel;
class TopBar;

class MainWindow : public QWidget {
  Q_OBJECT

 public:
  explicit MainWindow(const Catalogue& catalogue);
  ~MainWindow() override;

  Design& design() { return design_; }
  const Checker& checker() const { return checker_; }
  const Runner& runner() const { return runner_; }

  // False when it could not, which the user has been told.
  bool open(const QString& path);
  void run();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void changeEvent(QEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void lay_out();
  void raise_run_panel();
  void follow_run();
  void go_to(const Problem& problem);
  void show_title();

  // These are in menus.cpp.
  void add_menus();
  void add_file_menu(QMenu& menu);
  void add_edit_menu(QMenu& menu);
  void add_view_menu(QMenu& menu);
  void add_run_menu(QMenu& menu);
  void add_examples_menu(QMenu& menu);
  void paste_text(const std::string& text);

  Design design_;
  Checker checker_;
  Runner runner_;
  CheckOptions run_options_;

  TopBar* top_bar_;
  Palette* palette_;
  Canvas* canvas_;
  Inspector* inspector_;
  RunPanel* run_panel_;
  QSplitter* run_splitter_ = nullptr;
  std::vector<QSplitter*> splitters_;  // those whose places are remembered
  std::unique_ptr<DesignFiles> files_;
};

}  // namespace headrace::ui
