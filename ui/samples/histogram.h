#pragma once

#include <QString>
#include <optional>
#include <vector>

#include "core/data/tensor.h"

namespace headrace::ui {

struct Histogram {
  struct Bar {
    QString label;  // a value, or a range
    int64_t count = 0;
  };

  QString title;
  std::vector<Bar> bars;
  std::optional<std::pair<double, double>> range;  // that the bars cover; none where each is one value
  QString summary;                                 // "750 values; mean 0.31, std 1.2"
};

// Returns a histogram of a field's values, and one of its lengths if those vary. `names` label the integers
// from 0. Each tensor starts with `batch_axes` batch axes.
std::vector<Histogram> histograms_of(const QString& field, const std::vector<Tensor>& tensors, int batch_axes,
                                     const std::vector<std::string>& names);

}  // namespace headrace::ui
