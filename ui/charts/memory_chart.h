#pragma once

#include "ui/charts/chart.h"

namespace headrace::ui {

// One layer of the memory chart: a node, or all the smaller ones together.
struct MemoryBand {
  QString key;
  QString name;
  QColor colour;
  std::vector<int> nodes;
};

// The nodes with the highest peaks in the run's order, from the bottom up, and then "others".
std::vector<MemoryBand> memory_bands(const ShownRun& run);

// How much memory each node holds, stacked, under the run's peak, its budget and its resident size.
class MemoryChart : public Chart {
  Q_OBJECT

 public:
  // It has the same scale as the chart of `other`, if that is given.
  explicit MemoryChart(const TrackContext& context, const ShownRun* other = nullptr);

 protected:
  std::vector<Legend::Entry> read() override;
  Scale choose_scale(double height) const override;
  std::vector<Curve> curves() const override;
  std::vector<Reading> readings_at(double seconds) const override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  const ShownRun* other_;
  std::vector<MemoryBand> bands_;
};

}  // namespace headrace::ui
