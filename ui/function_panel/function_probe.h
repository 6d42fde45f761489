#pragma once

#include "function/explanation.h"
#include "ui/samples/sampling.h"

namespace headrace::ui {

// What a node's function comes to.
struct Probe {
  struct Line {
    int number = 0;
    QString value;  // "x = uint8[224,224,3] 0 to 255"
    int64_t runs = 0;
    double seconds = 0;
  };

  std::optional<Explanation> explanation;
  QString problem;  // why there is none, or why there are no lines

  // Of one element, run eagerly.
  std::vector<Line> lines;
  QString origin;
  std::optional<Problem> failure;
};

// With `eager`, the element is the `view.first`th of the node's input, and draws as it does in a run.
Probe probe_function(const Viewpoint& view, bool eager, const std::stop_token& stop);

}  // namespace headrace::ui
