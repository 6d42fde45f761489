#pragma once

#include "ui/charts/chart.h"

namespace headrace::ui {

// The elements that the consumer takes each second, or that the selected node gives.
class ThroughputChart : public Chart {
  Q_OBJECT

 public:
  explicit ThroughputChart(const TrackContext& context);

  QString tooltip_at(QPointF point) override;

 protected:
  void fetch() override;
  void plot_data(QPainter& painter) override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  double rate_at(double seconds) const;

  int node_ = 0;
  double window_ = 1;            // seconds that a rate is taken over
  std::vector<QPointF> counts_;  // when the node's count rose, and to what
};

// A row for each node that works ahead: its finished elements that wait for its reader, under the line of
// its capacity.
class QueueChart : public Chart {
  Q_OBJECT

 public:
  explicit QueueChart(const TrackContext& context);

  QString tooltip_at(QPointF point) override;

 protected:
  void fetch() override;
  void plot_data(QPainter& painter) override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  size_t row_count() const;
  void paint_row(QPainter& painter, int node, const QRectF& row) const;
  template <typename Figure>
  QStringList for_each_queue(Figure figure) const;

  std::vector<int> nodes_;  // the selected one first, and then from the consumer backwards
};

}  // namespace headrace::ui
