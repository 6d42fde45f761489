#pragma once

#include <QString>
#include <vector>

#include "core/tensor.h"

namespace headrace::ui {

struct Histogram {
  struct Bar {
    QString label;  // a value, or a range
    int64_t count = 0;
  };

  QString title;
  std::vector<Bar> bars;
  QString low, high;  // the ends of the axis; empty where each bar is one value
  QString summary;    // "mean 0.31, std 1.2"
};

// Of a field's values, and of its lengths where those differ. `names` stand for the integers from 0.
std::vector<Histogram> histograms_of(const QString& field, const std::vector<Tensor>& tensors,
                                     const std::vector<std::string>& names);

}  // namespace headrace::ui
