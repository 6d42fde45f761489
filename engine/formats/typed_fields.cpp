#include "formats/typed_fields.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/count.h"

namespace headrace {

int64_t footprint_of(const TensorType& type) {
  auto bytes = static_cast<int64_t>(size_of(type.dtype));
  for (const int64_t size : type.shape) bytes = multiply_counts(bytes, std::max<int64_t>(size, 1));
  return bytes;
}

Tensor unfilled(DType dtype, int64_t count) {
  const Tensor bytes = Tensor::empty(DType::UInt8, {count, static_cast<int64_t>(size_of(dtype))});
  return {dtype, {count}, bytes.owner(), bytes.data()};
}

bool store_integer(DType dtype, int64_t value, std::byte* out) {
  return visit_dtype(dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      const auto narrowed = static_cast<T>(value);
      std::memcpy(out, &narrowed, sizeof narrowed);
      return static_cast<int64_t>(narrowed) == value;
    }
    return false;
  });
}

bool store_float(DType dtype, double value, std::byte* out) {
  return visit_dtype(dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (is_float(dtype_of<T>())) {
      using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
      const T narrowed(static_cast<Wide>(value));
      std::memcpy(out, &narrowed, sizeof narrowed);
      return !std::isinf(static_cast<Wide>(narrowed)) || std::isinf(value);
    }
    return false;
  });
}

Tensor default_row(const TensorType& type, const Tensor& fallback) {
  if (!fallback.defined() || fallback.shape().rank() > 0) return fallback;
  Shape shape;
  for (const int64_t size : type.shape) shape.push_back(std::max<int64_t>(size, 0));
  Tensor row = Tensor::empty(type.dtype, shape);
  const size_t width = size_of(type.dtype);
  for (size_t offset = 0, end = row.byte_size(); offset < end; offset += width)
    std::memcpy(row.data() + offset, fallback.data(), width);
  row.keep_contents();
  return row;
}

std::vector<Chunk> in_record_order(Chunk good, std::span<const BadRecord> bad, const RecordNamesPtr& names,
                                   int64_t first) {
  const int64_t records = good.size + std::ssize(bad);
  const Origins all(names, first, records);
  int64_t next = 0;
  for (const BadRecord& record : bad) {
    good.origins.append(all, next, record.record - first - next);
    next = record.record - first + 1;
  }
  good.origins.append(all, next, records - next);
  return with_bad_records(good, bad, names);
}

RowCollector::RowCollector(const TensorType& type)
    : type_(type),
      is_fixed_(type.shape.is_known()),
      width_(type.dtype == DType::Bytes ? sizeof(std::string_view) : size_of(type.dtype)) {}

void RowCollector::append(std::string_view value) { std::memcpy(extend(1), &value, width_); }

void RowCollector::append(const Tensor& values) {
  if (type_.dtype == DType::Bytes) {
    for (const BytesView& value : values.values<BytesView>()) append(value.view());
  } else {
    std::memcpy(extend(values.count()), values.data(), values.byte_size());
  }
}

void RowCollector::end_row(const Shape& shape) {
  if (!is_fixed_) shapes_.add(shape);
}

void RowCollector::keep(int64_t rows) {
  if (is_fixed_) {
    used_ = rows * type_.shape.count() * width_;
  } else {
    shapes_.keep(rows);
    used_ = shapes_.values() * width_;
  }
}

// Bytes are copied, so that a label in a cache or a shuffle does not keep its record's image alive.
Tensor RowCollector::flat_values() const {
  Tensor flat = Tensor::empty(type_.dtype, {size()});
  if (type_.dtype != DType::Bytes) {
    std::memcpy(flat.data(), values_.data(), used_);
    return flat;
  }
  const std::span views(reinterpret_cast<const std::string_view*>(values_.data()), size());
  size_t total = 0;
  for (const std::string_view view : views) total += view.size() > BytesView::kMostInline ? view.size() : 0;
  BytesArena arena(total);
  std::ranges::transform(views, flat.values<BytesView>().begin(),
                         [&](std::string_view view) { return arena.copy(view); });
  flat.keep_contents();
  return flat;
}

Column RowCollector::finish(int64_t rows) const {
  const Tensor flat = flat_values();
  if (is_fixed_) return Column(flat.reshaped(type_.shape.with_leading(rows)));
  assert(rows > 0 && rows == shapes_.size());
  return shapes_.column_of(flat);
}

}  // namespace headrace
