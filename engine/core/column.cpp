#include "core/column.h"

namespace headrace {

Column Column::slice(int64_t first, int64_t count) const {
  if (is_dense()) return Column(dense_.rows(first, count));
  return Column(std::vector<Tensor>(list_.begin() + first, list_.begin() + first + count));
}

}  // namespace headrace
