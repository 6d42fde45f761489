#pragma once

#include "profile/span.h"
#include "ui/charts/stacked_chart.h"

namespace headrace::ui {

class Design;
class Runner;

// How much memory each node holds over the run.
class MemoryChart : public StackedChart {
  Q_OBJECT

 public:
  MemoryChart(const Design& design, const Runner& runner, TimeAxis& axis);

  QString tooltip_at(double x) const;

 protected:
  bool event(QEvent* event) override;

 private:
  void refresh();

  const Design& design_;
  const Runner& runner_;
  const TimeAxis& axis_;
  std::vector<MemorySample> samples_;
};

}  // namespace headrace::ui
