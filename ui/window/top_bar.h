#pragma once

#include <QWidget>
#include <array>

class QAction;
class QLabel;
class QPushButton;
class QToolBar;

namespace headrace::ui {

class Runner;

// The tools, the Run button and the run's headline figures, over a line that shows its progress.
class TopBar : public QWidget {
  Q_OBJECT

 public:
  explicit TopBar(const Runner& runner);

  enum class Side { BeforeRun, AfterRun, FarRight };
  // Adds a button with the icon that is named after the action. A null action adds a separator.
  void add_tool(Side side, QAction* action, bool with_text = false);
  // Shows the arrow beside Run, for a design with several chains.
  void offer_chains(bool offered);
  QPoint under_run_button() const;  // global
  // Shows beside the Run button that runs use non-default options.
  void show_mode(const QString& mode);

 signals:
  void run_clicked();
  void chains_clicked();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void show_state();
  void show_figures();

  const Runner& runner_;
  std::array<QToolBar*, 3> tools_{};  // by side
  QPushButton* button_;
  QPushButton* chains_;
  QLabel* mode_;
  QLabel* figures_;
};

}  // namespace headrace::ui
