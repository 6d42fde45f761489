#include "runtime/streams/row_picker.h"

#include <algorithm>
#include <cstring>

namespace headrace {
namespace {

constexpr size_t kPrefetchDistance = 4;

bool same_row_shape(const Shape& a, const Shape& b) {
  return std::equal(a.begin() + 1, a.end(), b.begin() + 1, b.end());
}

}  // namespace

bool RowPicker::accepts(const Chunk& chunk) const {
  if (picks_.empty()) return true;
  const Chunk& first = *picks_.front().chunk;
  if (first.failed() || chunk.failed()) return false;
  return first.signature == chunk.signature || *first.signature == *chunk.signature;
}

Chunk RowPicker::take() {
  if (picks_.empty()) return {};
  const Pick first = picks_.front();
  Chunk result;
  const bool consecutive = std::all_of(picks_.begin(), picks_.end(), [&](const Pick& pick) {
    return pick.chunk == first.chunk && pick.row - first.row == &pick - picks_.data();
  });
  if (consecutive) {
    result = first.chunk->slice(first.row, size());
  } else {
    result = {.signature = first.chunk->signature, .size = size()};
    for (size_t field = 0; field < first.chunk->columns.size(); ++field)
      result.columns.push_back(gather(field));
    for (size_t index = 0; index < picks_.size(); ++index) {
      // Rows in order need no room of their own, but shuffled ones do.
      if (index == 1 && picks_[1].row != first.row + 1 && picks_[1].row != 0)
        result.origins.reserve(picks_.size());
      result.origins.append(picks_[index].chunk->origins, picks_[index].row, 1);
    }
  }
  picks_.clear();
  return result;
}

Column RowPicker::gather(size_t field) const {
  const Column& model = picks_.front().chunk->columns[field];
  const bool dense =
      model.is_dense() && model.dense().row_bytes() <= kLargestCopiedRow &&
      std::all_of(picks_.begin(), picks_.end(), [&](const Pick& pick) {
        const Column& column = pick.chunk->columns[field];
        return column.is_dense() && same_row_shape(column.dense().shape(), model.dense().shape());
      });
  if (!dense) {
    std::vector<Tensor> rows;
    rows.reserve(picks_.size());
    for (const Pick& pick : picks_) rows.push_back(pick.chunk->columns[field].row(pick.row));
    return Column(std::move(rows));
  }

  Shape shape = model.dense().shape();
  shape[0] = size();
  Tensor out = Tensor::empty(model.dense().dtype(), shape);
  const size_t row_bytes = out.row_bytes();
  const auto source = [&](size_t index) {
    return picks_[index].chunk->columns[field].dense().data() + picks_[index].row * row_bytes;
  };
  for (size_t index = 0; index < picks_.size(); ++index) {
    if (index + kPrefetchDistance < picks_.size()) {  // shuffled rows are rarely in the CPU's cache
      const std::byte* later = source(index + kPrefetchDistance);
      for (size_t offset = 0; offset < std::min<size_t>(row_bytes, 1024); offset += 64)
        __builtin_prefetch(later + offset);
    }
    copy_values(out.dtype(), source(index), out.data() + index * row_bytes, row_bytes);
  }
  return Column(std::move(out));
}

}  // namespace headrace
