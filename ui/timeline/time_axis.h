#pragma once

#include <QObject>
#include <QRectF>
#include <vector>

class QKeyEvent;
class QWheelEvent;

namespace headrace::ui {

class Runner;

// The stretch of the run that the timeline and the charts show. They are equally wide and all take their
// plot area from here, so that one moment is one column of pixels in each.
class TimeAxis : public QObject {
  Q_OBJECT

 public:
  enum class Mode { Live, Whole, Free };

  explicit TimeAxis(const Runner& runner);

  double from() const { return from_; }
  double to() const { return from_ + span_; }
  Mode mode() const { return mode_; }
  void set_mode(Mode mode);

  static QRectF plot_area(const QRectF& view);
  double x_of(double seconds, const QRectF& plot) const;
  double seconds_at(double x, const QRectF& plot) const;

  // Round times, about a hundred pixels apart.
  std::vector<double> ticks(const QRectF& plot) const;
  QString tick_label(double seconds, const QRectF& plot) const;

  // Makes the wheel, dragging and the keys in `view` move this axis.
  void steer_from(QWidget* view);

 signals:
  // Also when there is new data to draw.
  void changed();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void follow();
  void zoom(double factor, double about_seconds);
  void pan(double seconds);
  bool steer_by_key(const QKeyEvent& event);
  void steer_by_wheel(const QWheelEvent& event, const QRectF& plot);
  double tick_step(const QRectF& plot) const;

  const Runner& runner_;
  Mode mode_ = Mode::Live;
  double from_ = 0;
  double span_ = 1;
  double live_span_;
  double grip_x_ = 0;
};

}  // namespace headrace::ui
