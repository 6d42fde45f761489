#pragma once

#include <QWidget>

#include "ui/timeline/time_axis.h"

namespace headrace::ui {

class Design;
class TimeSelection;

// What the tracks of one page share, and the run that one of them shows.
struct TrackContext {
  Design& design;
  const ShownRun& run;
  TimeAxis& axis;
  TimeSelection& selection;
};

// A strip over the time axis, with names on its left. It draws the grid, the selected range and the hover
// line, and steers them with the mouse and the keys. Tracks keep inside their area without clipping, which
// Qt leaves out of an SVG file.
class Track : public QWidget {
  Q_OBJECT

 public:
  // Returns HTML.
  virtual QString tooltip_at(QPointF /*point*/) { return {}; }
  // Paints the track as it would look at that size, without the hover line.
  void paint_at(QPainter& painter, QSize size);

 protected:
  static constexpr double kNamesLeft = 14;

  explicit Track(const TrackContext& context);

  // Reads what is in view from the profile, and lays it out.
  virtual void fetch() {}
  // Both are called only when there is a run, after fetch().
  virtual void paint(QPainter& painter) = 0;
  virtual void paint_on_top(QPainter& /*painter*/) {}
  virtual void click(QPointF point);
  // Returns whether it handled the key.
  virtual bool press(const QKeyEvent& key);

  // Fetching waits until something needs it, so that many events between two frames cost one fetch.
  void invalidate();
  void fetch_if_stale();

  bool in_picture() const { return picture_size_.isValid(); }
  QRectF area() const { return {{0, 0}, in_picture() ? picture_size_ : size()}; }
  QRectF plot() const { return TimeAxis::plot_area(area()); }
  // Rounds to a whole pixel inside the plot.
  double x_of(double seconds) const;
  double seconds_at(double x) const { return axis_.seconds_at(x, plot()); }
  double pixel_seconds() const { return axis_.span() / plot().width(); }
  std::optional<double> hover() const { return in_picture() ? std::nullopt : axis_.hover(); }
  // Where the mouse rests on this track.
  std::optional<QPointF> pointer() const { return in_picture() ? std::nullopt : pointer_; }

  bool event(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;

  Design& design_;
  const ShownRun& run_;
  TimeAxis& axis_;
  TimeSelection& selection_;
  bool on_axis_ = true;  // false for a track with a scale of its own

 private:
  enum class Gesture { None, Click, Select, Pan };

  void paint_all(QPainter& painter);
  void show_tooltip(QPointF point);
  // The range's other end, if `x` is at one of them.
  std::optional<double> end_opposite(double x) const;

  QSize fetched_size_;  // invalid when what was fetched is stale
  QSize picture_size_;
  std::optional<QPointF> pointer_;
  Gesture gesture_ = Gesture::None;
  double drag_start_x_ = 0;
  double anchor_ = 0;
};

// Brings the selection into view, as large as it fits; or the whole run, if there is none.
void zoom_to_selection(TimeAxis& axis, const TimeSelection& selection);

}  // namespace headrace::ui
