#pragma once

#include <QTabWidget>
#include <memory>

#include "core/error.h"
#include "ui/style/picture.h"

class QPlainTextEdit;
class QPushButton;
class QStackedWidget;

namespace headrace::ui {

class Checker;
class Design;
class ProblemList;
class Runner;
class ShownRun;
class TrackPage;

// The tabs under the canvas: the timeline with its charts, the table, the comparison, the problems and the
// log.
class RunPanel : public QTabWidget {
  Q_OBJECT

 public:
  RunPanel(Design& design, const Checker& checker, const Runner& runner);
  ~RunPanel() override;

  void show_problems();

  // Keeps the run, if there is one, for later ones to be compared with. One under way is kept to its end.
  void pin_baseline();
  bool has_baseline() const;
  void clear_baseline();
  void show_comparison();

  // For a menu; some are separators.
  QList<QAction*> view_actions() const { return view_actions_; }
  // The timeline and the charts; or both timelines, while the comparison is showing.
  Picture charts_picture();
  std::string node_table_csv() const;

 signals:
  void problem_chosen(const headrace::Problem& problem);
  void baseline_changed();
  // A command has shown one of its tabs.
  void wants_room();

 private:
  QWidget* make_invitation();
  void add_tab_actions();
  void add_track_actions();
  void add_display_actions();
  QAction* add_view_action(const QString& name, const QString& text, const QKeySequence& key);
  QWidget* make_controls();
  void update_controls();
  void apply_display();

  void show_tab(QWidget* tab);
  TrackPage& page() const;  // the comparison while that is showing, and else the timeline's
  TrackPage& shown_page();  // the same, once it is the current tab
  void follow_state();
  void print(const QStringList& lines);

  Design& design_;
  const Runner& runner_;
  std::unique_ptr<Runner> baseline_runner_;
  std::unique_ptr<ShownRun> run_;
  std::unique_ptr<ShownRun> baseline_;
  bool baseline_unfinished_ = false;

  TrackPage* tracks_;
  QStackedWidget* compare_tab_;
  TrackPage* comparison_ = nullptr;  // made at the first pinning
  ProblemList* problems_;
  QPlainTextEdit* log_;
  QPushButton* pin_ = nullptr;

  QList<QAction*> view_actions_;
  QList<QAction*> track_actions_;
  QList<QAction*> chart_actions_;  // in the order of TrackPage::ChartKind
  QAction* by_thread_ = nullptr;
  QAction* follow_ = nullptr;
  QAction* whole_ = nullptr;
  QAction* unpin_ = nullptr;
};

}  // namespace headrace::ui
