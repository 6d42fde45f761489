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
  // On a small screen, hides the inspector and the preview to make room for a run.
  void hide_side_panels();
  void restore_side_panels();
  // Maximises the focused panel, or else the canvas. If one is maximised already, restores the layout.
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
  QList<QDockWidget*> hidden_side_panels_;
  QTimer after_click_;
  bool laid_out_ = false;
};

}  // namespace headrace::ui
