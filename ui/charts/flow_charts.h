#pragma once

#include "ui/charts/chart.h"

namespace headrace::ui {

// The samples that the consumer takes each second, or that the selected node gives.
class ThroughputChart : public Chart {
  Q_OBJECT

 public:
  explicit ThroughputChart(const TrackContext& context);

 protected:
  std::vector<Legend::Entry> read() override;
  Scale choose_scale(double height) const override;
  std::vector<Curve> curves() const override;
  QString remark() const override;
  std::vector<Reading> readings_at(double seconds) const override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  double rate_at(double seconds) const;  // in elements
  QStringList texts_of(double rate) const;

  int node_ = 0;
  double window_ = 1;            // seconds that a rate is taken over
  std::vector<QPointF> counts_;  // when the node's count rose, and to what
  QList<QPointF> curve_;
};

// A line for each node that works ahead: how full its queue of finished elements is.
class QueueChart : public Chart {
  Q_OBJECT

 public:
  explicit QueueChart(const TrackContext& context);

 protected:
  std::vector<Legend::Entry> read() override;
  Scale choose_scale(double height) const override;
  std::vector<Curve> curves() const override;
  QString remark() const override;
  std::vector<Reading> readings_at(double seconds) const override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  template <typename Figure>
  QStringList for_each_queue(Figure figure) const;

  std::vector<int> nodes_;       // the selected one first, and then from the consumer backwards
  std::vector<QColor> colours_;  // of the first few, which are drawn
};

}  // namespace headrace::ui
