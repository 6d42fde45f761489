#include "function/run/rows.h"

#include <algorithm>
#include <cstring>

#include "function/ops/shapes.h"
#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

// From this size on, handling a row by itself costs less than copying it.
constexpr size_t kLargeRowBytes = 8192;

template <size_t kBytes, typename Target, typename Source>
void copy_each(std::byte* to, const std::byte* from, size_t count, Target target, Source source) {
  for (size_t i = 0; i < count; ++i) std::memcpy(to + target(i) * kBytes, from + source(i) * kBytes, kBytes);
}

// Copies row `source(i)` of one tensor to row `target(i)` of another, for each i below `count`.
template <typename Target, typename Source>
void copy_rows(const Tensor& from, const Tensor& to, size_t count, Target target, Source source) {
  const size_t bytes = from.row_bytes();
  assert(bytes == to.row_bytes());
  if (bytes == 1) return copy_each<1>(to.data(), from.data(), count, target, source);
  if (bytes == 4) return copy_each<4>(to.data(), from.data(), count, target, source);
  if (bytes == 8) return copy_each<8>(to.data(), from.data(), count, target, source);
  for (size_t i = 0; i < count; ++i)
    std::memcpy(to.data() + target(i) * bytes, from.data() + source(i) * bytes, bytes);
  to.keep_contents();
}

Tensor element_at(const Column& column, int64_t row) { return column.row(column.size() == 1 ? 0 : row); }

}  // namespace

Tensor row_at(const Column& column, int64_t row) {
  if (column.size() == 1) row = 0;
  if (column.is_dense()) return column.dense().rows(row, 1);
  const Tensor element = column.row(row);
  return element.reshaped(element.shape().with_leading(1));
}

Column select_rows(const Column& column, const RowList& rows) {
  if (column.size() == 1) return column;
  if (rows.size() == 1) return Column(row_at(column, rows[0]));
  if (!column.is_dense() || column.dense().row_bytes() >= kLargeRowBytes) {
    std::vector<Tensor> list;
    list.reserve(rows.size());
    for (const int64_t row : rows) list.push_back(column.row(row));
    return Column(std::move(list));
  }
  Shape shape = column.dense().shape();
  shape[0] = std::ssize(rows);
  Tensor chosen = Tensor::empty(column.dense().dtype(), shape);
  copy_rows(
      column.dense(), chosen, rows.size(), [](size_t i) { return i; }, [&](size_t i) { return rows[i]; });
  return Column(std::move(chosen));
}

Column slice_rows(const Column& column, int64_t first, int64_t count) {
  if (count == 1) return Column(row_at(column, first));
  return column.size() == 1 || column.size() == count ? column : column.slice(first, count);
}

Column densified(Column column, const TensorType& type) {
  if (column.is_dense() || !type.shape.is_known() || column.row(0).byte_size() >= kLargeRowBytes)
    return column;
  return Column(stacked(column, column.size(), type));
}

Tensor stacked(const Column& column, int64_t rows, const TensorType& type) {
  if (rows == 0) return blank({type.dtype, type.shape.with_leading(0)});
  if (column.is_dense() && column.size() == rows) return column.dense();
  const TensorType first = column.row(0).type();
  Tensor result = Tensor::empty(first.dtype, first.shape.with_leading(rows));
  for (int64_t row = 0; row < rows; ++row) {
    const Tensor value = element_at(column, row);
    if (value.shape() != first.shape) {
      fail("map_fn cannot stack its results: row 0 gives {}, row {} gives {}.", to_string(first), row,
           to_string(value.type()));
    }
    copy_values(value, result.row(row));
  }
  return result;
}

ColumnBuilder::ColumnBuilder(int64_t rows, const TensorType& type, const Tensor* destination)
    : rows_(rows), type_(type), uniform_shape_(type.shape.is_known()) {
  if (destination != nullptr) dense_ = *destination;
}

Tensor ColumnBuilder::room(int64_t first, int64_t count) {
  if (!uniform_shape_) return {};
  if (!dense_.defined()) dense_ = Tensor::empty(type_.dtype, type_.shape.with_leading(rows_));
  return dense_.rows(first, count);
}

// A piece that covers all the rows is kept without a copy.
bool ColumnBuilder::adopt(int64_t count, Column& piece) {
  if (count != rows_ || piece.size() != rows_ || dense_.defined()) return false;
  whole_ = std::move(piece);
  return true;
}

void ColumnBuilder::put_row(int64_t row, const Tensor& value) {
  if (!value.defined()) return;
  if (!uniform_shape_) {
    list_.resize(rows_);
    list_[row] = value;
  } else if (const Tensor place = room(row, 1); place.data() != value.data()) {
    copy_values(value, place);
  }
}

bool ColumnBuilder::extends_parts(int64_t first, int64_t count, const Column& piece) const {
  if (uniform_shape_ || !piece.is_ragged() || piece.size() != count || first != rows_in_parts_) return false;
  return parts_.empty() ||
         parts_[0].values().shape().without_leading() == piece.values().shape().without_leading();
}

Column ColumnBuilder::joined_parts() const {
  const Tensor offsets = Tensor::empty(DType::Int64, {rows_ + 1});
  int64_t* end = offsets.values<int64_t>().data();
  *end = 0;
  for (const Column& part : parts_) {
    const int64_t shift = *end - part.offsets()[0];
    for (const int64_t offset : part.offsets().subspan(1)) *++end = offset + shift;
  }
  const Tensor values =
      Tensor::empty(type_.dtype, parts_[0].values().shape().without_leading().with_leading(*end));
  std::byte* out = values.data();
  for (const Column& part : parts_) out = std::copy_n(part.values().data(), part.values().byte_size(), out);
  values.keep_contents();
  return {values, offsets};
}

void ColumnBuilder::put(int64_t first, int64_t count, Column piece) {
  if (adopt(count, piece)) return;
  if (extends_parts(first, count, piece)) {
    parts_.push_back(std::move(piece));
    rows_in_parts_ += count;
    return;
  }
  if (!uniform_shape_ || !piece.is_dense()) {
    for (int64_t i = 0; i < count; ++i) put_row(first + i, element_at(piece, i));
    return;
  }
  const Tensor place = room(first, count);
  if (piece.size() != count) {
    numeric::StridedCopy(type_.dtype, place.shape(),
                         numeric::broadcast_strides(piece.dense().shape(), place.shape()),
                         numeric::contiguous_strides(place.shape()))(piece.dense().data(), place.data());
    place.keep_contents();
  } else if (place.data() != piece.dense().data()) {
    copy_values(piece.dense(), place);
  }
}

void ColumnBuilder::put(const RowList& rows, Column piece) {
  if (adopt(std::ssize(rows), piece)) return;
  if (!uniform_shape_ || !piece.is_dense()) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) put_row(rows[i], element_at(piece, i));
    return;
  }
  const size_t step = piece.size() == 1 ? 0 : 1;
  copy_rows(
      piece.dense(), room(0, rows_), rows.size(), [&](size_t i) { return rows[i]; },
      [step](size_t i) { return i * step; });
}

void ColumnBuilder::keep(const RowList& rows, const Column& whole) {
  if (!uniform_shape_ || !whole.is_dense() || whole.size() == 1) return put(rows, select_rows(whole, rows));
  const auto row = [&](size_t i) { return rows[i]; };
  copy_rows(whole.dense(), room(0, rows_), rows.size(), row, row);
}

Column ColumnBuilder::finish() {
  if (whole_) return std::move(*whole_);
  if (dense_.defined()) return Column(std::move(dense_));
  if (!parts_.empty() && rows_in_parts_ == rows_) return joined_parts();
  list_.resize(rows_);
  auto next = list_.begin();
  for (const Column& part : parts_) {
    for (int64_t row = 0; row < part.size(); ++row) *next++ = part.row(row);
  }
  return Column(std::move(list_));
}

}  // namespace headrace::fn
