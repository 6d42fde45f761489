#pragma once

#include <QWidget>
#include <memory>

#include "core/error.h"
#include "ui/style/picture.h"

class QPlainTextEdit;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace headrace {
class Profile;
}

namespace headrace::ui {

class Checker;
class Design;
class Estimator;
class ProblemList;
class RanksPage;
class RunHistory;
class Runner;
class ShownRun;
class TimeAxis;
class TimeSelection;
class TrackPage;

// The tabs under the canvas: the timeline, the charts, the table, the comparison, the problems, the log, the
// history and the ranks.
class RunPanel : public QWidget {
  Q_OBJECT

 public:
  RunPanel(Design& design, const Checker& checker, const Runner& runner, const Estimator& estimator);
  ~RunPanel() override;

  // The row of tabs and controls, which a dock may take for its title bar.
  QWidget* header() const { return header_; }

  void show_problems();
  RanksPage& ranks() { return *ranks_; }
  void show_ranks();
  void show_timeline();

  // Keeps the run as the baseline for later ones. A run under way is recorded to its end.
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
  // Emitted when a command shows one of its tabs, so that the window can enlarge the panel.
  void wants_room();

 private:
  QWidget* make_prompt();
  void pin(const std::shared_ptr<const Profile>& profile);
  void add_tab(QWidget* page, const QString& title, const QString& what);
  void name_tab(QWidget* page, const QString& title);
  void add_track_actions();
  void add_display_actions();
  QAction* add_view_action(const QString& name, const QString& text, const QKeySequence& key);
  QWidget* make_controls();
  void update_controls();
  void apply_display();

  void show_tab(QWidget* tab);
  TrackPage& page() const;                            // the visible page, or else the timeline's
  TrackPage& shown_page(bool with_timeline = false);  // the same page, after making its tab current
  void follow_state();
  void print(const QStringList& lines);

  Design& design_;
  const Runner& runner_;
  std::unique_ptr<RunHistory> history_;
  std::unique_ptr<Runner> baseline_runner_;
  std::unique_ptr<ShownRun> run_;
  std::unique_ptr<ShownRun> baseline_;
  bool baseline_unfinished_ = false;
  std::unique_ptr<TimeAxis> axis_;  // these two are shared by the run's pages
  std::unique_ptr<TimeSelection> selection_;

  QWidget* header_;
  QTabBar* tabs_;
  QWidget* controls_ = nullptr;
  QStackedWidget* pages_;
  TrackPage* tracks_ = nullptr;
  QStackedWidget* compare_tab_;
  TrackPage* comparison_ = nullptr;  // made at the first pinning
  RanksPage* ranks_ = nullptr;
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
