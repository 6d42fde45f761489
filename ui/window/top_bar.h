#pragma once

#include <QWidget>

class QAction;
class QHBoxLayout;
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
  // As a button beside Run, which shows the action's icon text.
  void add_shortcut(QAction* action);
  // Says beside the button that runs are not the usual kind.
  void show_mode(const QString& mode);
  QString figures() const;

 signals:
  void run_clicked();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void show_state();
  void show_figures();

  const Runner& runner_;
  QMenuBar* menus_;
  QPushButton* button_;
  QHBoxLayout* shortcuts_;
  QLabel* mode_;
  QLabel* figures_;
};

}  // namespace headrace::ui
