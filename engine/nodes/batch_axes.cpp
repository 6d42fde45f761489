#include "nodes/batch_axes.h"

namespace headrace {

bool is_batch(std::string_view type) {
  return type == "batch" || type == "padded_batch" || type == "bucket_by_length";
}

int batch_axes_of(const NodeSetup& output) {
  // An unbatch can also take an axis that no batch made, so it cancels only a batch before it.
  int axes = 0;
  int taken_apart = 0;
  for (const NodeSetup* node = &output.effective(); !node->inputs.empty();) {
    const std::string& type = node->descriptor->type;
    if (type == "unbatch") {
      ++taken_apart;
    } else if (is_batch(type) && taken_apart > 0) {
      --taken_apart;
    } else if (is_batch(type)) {
      ++axes;
    }
    node = &(node->branch != nullptr ? node->branch : node->inputs.front())->effective();
  }
  return axes;
}

}  // namespace headrace
