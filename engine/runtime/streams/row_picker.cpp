#include "runtime/streams/row_picker.h"
#include "core/data/gather_rows.h"

#include <algorithm>
#include <array>

namespace headrace {
namespace {

constexpr size_t kLargestCopiedRaggedRow = 16 << 10;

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
    index_sources();
    result.columns.reserve(first.chunk->columns.size());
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

// With the chunks listed, each column is looked up once for a chunk and not once for a row. A chunk that
// falls out of the table of recent ones is only listed twice.
void RowPicker::index_sources() {
  std::array<uint32_t, 256> recent{};
  sources_ = {picks_.front().chunk};
  for (Pick& pick : picks_) {
    uint32_t& known = recent[reinterpret_cast<uintptr_t>(pick.chunk) * 0x9e3779b97f4a7c15 >> 56];
    if (sources_[known] != pick.chunk) {
      known = static_cast<uint32_t>(sources_.size());
      sources_.push_back(pick.chunk);
    }
    pick.source = known;
  }
}

Column RowPicker::gather(size_t field) {
  const Column& model = picks_.front().chunk->columns[field];
  bool dense = model.is_dense() && model.dense().row_bytes() <= kLargestCopiedRow;
  starts_.clear();
  for (auto chunk = sources_.begin(); dense && chunk != sources_.end(); ++chunk) {
    const Column& column = (*chunk)->columns[field];
    dense = column.is_dense() && same_row_shape(column.dense().shape(), model.dense().shape());
    starts_.push_back(column.dense().data());
  }
  if (!dense) return gather_uneven(field);

  Shape shape = model.dense().shape();
  shape[0] = size();
  Tensor out = Tensor::empty(model.dense().dtype(), shape);
  const size_t row_bytes = out.row_bytes();
  const auto source = [picks = picks_.data(), starts = starts_.data(), row_bytes](size_t index) {
    return starts[picks[index].source] + picks[index].row * row_bytes;
  };
  gather_rows(picks_.size(), row_bytes, source, out.data());
  out.keep_contents();
  return Column(std::move(out));
}

Column RowPicker::gather_uneven(size_t field) const {
  std::vector<Tensor> rows;
  rows.reserve(picks_.size());
  for (const Pick& pick : picks_) rows.push_back(pick.chunk->columns[field].row(pick.row));
  const auto is_small = [](const Tensor& row) {
    return row.byte_size() <= kLargestCopiedRaggedRow && (!row.owner() || row.owner()->foreign() == nullptr);
  };
  return std::ranges::all_of(rows, is_small) ? joined_rows(rows) : Column(std::move(rows));
}

}  // namespace headrace
