#pragma once

#include <QWidget>

class QLabel;
class QMenuBar;
class QPushButton;

namespace headrace::ui {

class Runner;

// The menus, the Run button and the run's headline figures, over a line that shows its progress.
class TopBar : public QWidget {
  Q_OBJECT

 public:
  explicit TopBar(const Runner& runner);

  QMenuBar& menus() { return *menus_; }
  // Says beside the button that runs are not the usual kind.
  void show_mode(const QString& mode);
  QString figures() const;

 signals:
  void run_clicked();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void show_state();
  void show_figures();

  const Runner& runner_;
  QMenuBar* menus_;
  QPushButton* button_;
  QLabel* mode_;
  QLabel* figures_;
  double last_seconds_ = 0;  // of the latest run that finished
  double seconds_before_ = 0;
};

}  // namespace headrace::ui
