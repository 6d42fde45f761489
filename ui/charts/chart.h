#pragma once

#include "profile/span.h"
#include "ui/charts/legend.h"
#include "ui/timeline/track.h"

namespace headrace::ui {

// A track that plots a run's samples, under a legend. Beside the plot it gives its title, and its figure
// under the hover line, or else over the selected range, or else for the run.
class Chart : public Track {
  Q_OBJECT

 public:
  // The lines under the title.
  QStringList caption();
  const Legend& legend();
  const Scale& scale();
  QPointF position_of(double seconds, double value);
  QString tooltip_at(QPointF point) final;

 protected:
  static constexpr double kPixelsPerPoint = 5;

  // A line of the tooltip.
  struct Reading {
    QColor colour;  // of its swatch, if it has one
    QString name;
    QString value;
  };

  Chart(const TrackContext& context, QString title);

  bool event(QEvent* event) override;
  void click(QPointF point) override;
  bool press(const QKeyEvent& key) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

  // These three are called in turn. The first reads what is in view, and the second may depend on what the
  // legend hides.
  virtual std::vector<Legend::Entry> read() = 0;
  virtual Scale choose_scale(double height) const = 0;
  virtual std::vector<Curve> curves() const = 0;
  // A message to show across an empty plot.
  virtual QString remark() const { return {}; }

  virtual std::vector<Reading> readings_at(double seconds) const = 0;
  virtual QStringList figures_at(double seconds) const = 0;
  virtual QStringList figures_over(TimeRange range) const = 0;
  virtual QStringList figures() const = 0;

  // Reads at most about `points` samples, and fewer for a very large pipeline.
  std::vector<MemorySample> read_samples(TimeRange range, double points) const;
  // The sample in effect at that moment, or null.
  const MemorySample* sample_at(double seconds) const;
  // A time's position across the plot, from 0 to 1, and no later than the run's end.
  double share_of(double seconds) const;
  // The points of a step curve with one value for each of `samples_`.
  QList<QPointF> steps_through(const std::vector<double>& values) const;

  std::vector<MemorySample> samples_;
  Legend legend_;
  Scale scale_;

 private:
  void fetch() final;
  void paint(QPainter& painter) final;

  QString title_;
  QRectF box_;  // of the curves
  Plot plot_;
};

}  // namespace headrace::ui
