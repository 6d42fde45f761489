#pragma once

#include <QBasicTimer>
#include <QElapsedTimer>
#include <QObject>
#include <QRectF>
#include <optional>
#include <set>
#include <vector>

namespace headrace::ui {

class ShownRun;

struct TimeRange {
  double from = 0;
  double to = 0;

  double length() const { return to - from; }
  double middle() const { return (from + to) / 2; }
};

// The stretch of time that a page's tracks show. They are equally wide and all take their plot area from
// here, so that one moment is one column of pixels in each.
class TimeAxis : public QObject {
  Q_OBJECT

 public:
  enum class Mode { Live, Whole, Free };
  enum class Motion { ZoomIn, ZoomOut, Earlier, Later };

  // The axis covers all the runs. Live mode follows the last of them, and a single run starts in that mode.
  explicit TimeAxis(std::vector<const ShownRun*> runs);

  double from() const { return from_; }
  double to() const { return from_ + span_; }
  double span() const { return span_; }
  double longest_run() const;
  Mode mode() const { return mode_; }
  void set_mode(Mode mode);
  void stop_following();

  void show(TimeRange range);
  // Pans, unless some of it is in view already.
  void reveal(TimeRange range);
  void zoom(double factor, double about_seconds);
  void pan(double seconds);
  // Moves a step at once, and then smoothly until it is released.
  void hold(Motion motion);
  void release(Motion motion);
  void release_all();

  // The moment under the hover line, which keeps its place on the screen while the axis moves.
  std::optional<double> hover() const;
  void set_hover(std::optional<double> seconds);

  static QRectF plot_area(const QRectF& view);
  double x_of(double seconds, const QRectF& plot) const;
  double seconds_at(double x, const QRectF& plot) const;

  // Round times, about a hundred pixels apart.
  std::vector<double> ticks(const QRectF& plot) const;
  // Formats a time with the decimals needed to tell the ticks apart, plus `extra_decimals`.
  QString label(double seconds, const QRectF& plot, int extra_decimals = 0) const;

 signals:
  // Emitted when the range changes, and also when there is new data to draw.
  void changed();
  void hover_changed();

 protected:
  void timerEvent(QTimerEvent* event) override;

 private:
  void start_afresh();
  void follow_run();
  void place();
  void move(Motion motion, double held_seconds);
  double tick_step(const QRectF& plot) const;

  std::vector<const ShownRun*> runs_;
  Mode mode_ = Mode::Whole;
  bool was_live_ = false;
  double from_ = 0;
  double span_ = 1;
  std::optional<double> live_span_;  // once the user has chosen one
  std::optional<double> hover_share_;
  std::set<Motion> held_;
  QBasicTimer frames_;
  QElapsedTimer since_frame_;
};

}  // namespace headrace::ui
