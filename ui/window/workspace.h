#pragma once

#include <QMainWindow>
#include <QTimer>

namespace headrace::ui {

// The canvas and the panels round it, which dock on any side, float, hide and maximise, and are remembered.
class Workspace : public QMainWindow {
  Q_OBJECT

 public:
  struct Parts {
    QWidget* canvas;
    QWidget* palette;
    QWidget* inspector;
    QWidget* preview;
    QWidget* preview_header;
    QWidget* run_panel;
    QWidget* run_header;
  };

  explicit Workspace(const Parts& parts);

  // They show and hide the palette, the run's panel, the inspector and the preview.
  QList<QAction*> panel_actions() const;
  // Brings the panel that holds that widget into view.
  void reveal(QWidget* widget);
  // The run's panel starts low, to leave room for drawing. Returns whether it had to rise.
  bool raise_run_panel();
  // On a small screen the inspector and the preview give their room to a run, until they are wanted again.
  void step_aside();
  void come_back();
  // The panel that has the keyboard, or else the canvas; and back again.
  void toggle_maximised();
  void reset_layout();
  void remember_layout();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QDockWidget* add_panel(const char* name, const QString& title, QWidget* contents,
                         QWidget* header = nullptr);
  QDockWidget* panel_of(const QWidget* widget) const;
  void maximise(QDockWidget* panel);
  void restore();

  QDockWidget* palette_;
  QDockWidget* run_;
  QDockWidget* inspector_;
  QDockWidget* preview_;
  QByteArray before_maximising_;  // empty unless something is maximised
  QList<QDockWidget*> aside_;
  QTimer after_click_;
  bool laid_out_ = false;
};

}  // namespace headrace::ui
