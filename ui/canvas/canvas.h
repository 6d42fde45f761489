#pragma once

#include <QPointer>
#include <QTimer>
#include <QWidget>

#include "ui/canvas/gestures.h"
#include "ui/jobs/background_task.h"
#include "ui/style/picture.h"

class QMimeData;

namespace headrace::ui {

class Estimator;
class Minimap;
class Runner;
class Thumbnails;

// The view of the graph: it pans and zooms, and turns the mouse into gestures. Its keys are in actions.h.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  Canvas(Design& design, const Checker& checker, const Runner& runner, const Estimator& estimator,
         const Thumbnails& thumbnails);

  const Scene& scene() const { return scene_; }
  QPointF to_scene(QPointF point) const { return (point - origin_) / zoom_; }
  QPoint from_scene(QPointF point) const { return (point * zoom_ + origin_).toPoint(); }
  QRectF visible() const { return {to_scene({0, 0}), QSizeF(size()) / zoom_}; }
  // The whole graph at its natural size, without the selection.
  Picture picture() const;

  // Fits the graph in view, and keeps it fitted until the user moves the view or a node.
  void fit();
  void hold_view() { fitting_ = false; }
  void fit_selection();
  double zoom() const { return zoom_; }
  void zoom_by(double factor, QPointF about);
  void centre_on(QPointF point);
  // Moves the view no more than it must.
  void reveal(const Selection& items);
  void reveal_selection() { reveal(selected_items()); }
  void show_notes(bool shown);
  // Shows a line for a few seconds, such as why a key did nothing.
  void show_message(const QString& message);

  // The design's selected nodes, and the keys of their collapsed frames and of the selected free notes.
  Selection selected_items() const;
  const Selection& selected_notes() const { return notes_; }
  void select_items(const Selection& items);
  QPoint beside_selection() const;  // global
  void cancel_gesture();

  // These follow a node that is dragged from the palette. The points are global.
  void hover_node(const NodeDescriptor& descriptor, QPoint point);
  void drop_node(const NodeDescriptor& descriptor, QPoint point);
  void append(const NodeDescriptor& descriptor);
  // These open the search for a node to add. The first puts it under the pointer, unless the selected node
  // ends a chain that it could continue; the second wires it after the selected one.
  void search_nodes();
  void search_next_node();
  // Edits the selected note or the selected node's note, or else a new note under the pointer.
  void edit_note();
  void edit_name();  // of the selected node, on its card
  void edit_frame_title(const std::string& key);
  // Collapses the frames that hold those nodes, or expands them.
  void toggle_frames(const Selection& nodes);
  // Where the pointer is, if it is over the canvas.
  std::optional<QPointF> pointer() const;

  // The local files and folders of a drag; none if it is of a pipeline or a trace, which the window opens.
  static QStringList data_paths(const QMimeData& dragged);
  // Inspects the paths off the GUI thread, and then adds sources that read them, or says why it cannot. If
  // the existing source `onto` can read them, it gets them instead.
  void add_sources(const QStringList& paths, std::optional<QPointF> corner = {},
                   const std::string& onto = {});

 signals:
  void menu_requested(QPoint global_point);
  void selection_changed();
  void node_activated();  // the selected node was double-clicked

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dragLeaveEvent(QDragLeaveEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void follow_design();
  void follow_run();
  void rebuild();
  void announce_selection();
  void describe_selection();
  void show_area(const QRectF& area);
  void view_changed();
  QPointF pointer_or_centre() const { return pointer().value_or(to_scene(rect().center())); }
  void keep_in_view(const std::function<void()>& edit);
  void hover(QPointF point);
  void click(const QMouseEvent& event);
  void pan_at_edge();
  void offer_nodes(const std::optional<Wire>& wire, QPointF point);
  void keep_editor(QWidget* editor);
  void offer_sources(QPointF point);
  void add_at(const NodeDescriptor& descriptor, QPointF point, const std::optional<Wire>& wire);
  QPointF level_with_neighbours(QPointF corner) const;
  QString tooltip_at(QPointF point) const;
  void paint_grid(QPainter& painter) const;
  void paint_message(QPainter& painter) const;
  double reach() const;

  Design& design_;
  const Checker& checker_;
  const Runner& runner_;
  const Estimator& estimator_;
  const Thumbnails& thumbnails_;
  Minimap* minimap_;
  Scene scene_;
  Overlay overlay_;
  Selection notes_;
  bool notes_shown_ = true;
  QPointer<QWidget> editor_;  // of a note or a name
  QPointF editor_corner_;     // in the scene, so that it stays on its card when the view moves
  QString message_;
  QTimer message_timer_;

  QPointF origin_;
  double zoom_ = 1;
  bool fitting_ = true;

  std::unique_ptr<Gesture> gesture_;
  std::optional<QPointF> pan_anchor_;
  QPointF pressed_at_, dragged_to_;
  bool dragged_ = false;
  bool space_held_ = false;
  QTimer edge_pan_;

  QStringList dropped_paths_;  // the paths that are still being inspected
  BackgroundTask dropping_;
};

}  // namespace headrace::ui
