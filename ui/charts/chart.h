#pragma once

#include "profile/span.h"
#include "ui/timeline/track.h"

namespace headrace::ui {

// A track that plots a run's samples. Beside the plot it gives its title, and its figure under the hover
// line, or else over the selected range, or else for the run.
class Chart : public Track {
  Q_OBJECT

 public:
  // What stands under the title.
  QStringList caption();

 protected:
  // A value that holds from one column of pixels to another.
  struct Step {
    double left = 0;
    double right = 0;
    double value = 0;
  };

  Chart(const TrackContext& context, QString title);

  bool event(QEvent* event) override;

  virtual void plot_data(QPainter& painter) = 0;
  virtual QStringList figures_at(double seconds) const = 0;
  virtual QStringList figures_over(TimeRange range) const = 0;
  virtual QStringList figures() const = 0;

  // No more than about `points`, and fewer of a very large pipeline.
  std::vector<MemorySample> read_samples(TimeRange range, double points) const;
  // The one that holds at that moment, or null.
  const MemorySample* sample_at(double seconds) const;
  // The columns for which each of `samples_` holds.
  std::vector<Step> steps() const;
  void paint_steps(QPainter& painter, const std::vector<Step>& heights, double bottom,
                   const QColor& colour) const;
  void paint_remark(QPainter& painter, const QString& text) const;
  // On a patch of the background. Returns where it ends.
  static double paint_tag(QPainter& painter, QPointF top_left, const QString& text, const QColor& colour);

  std::vector<MemorySample> samples_;

 private:
  void paint(QPainter& painter) final;

  QString title_;
};

}  // namespace headrace::ui
