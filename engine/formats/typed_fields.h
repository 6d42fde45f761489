#pragma once

#include <functional>
#include <utility>

#include "formats/record_format.h"

namespace headrace {

// Helpers for the formats whose files state their own types.

// The most that one row, record or archive member may take.
inline constexpr int64_t kMaxBinaryRecordBytes = int64_t{1} << 30;

// The bytes of one such tensor, with 1 for each size that is 0 or unknown. It saturates.
int64_t footprint_of(const TensorType& type);

// As Tensor::empty with one axis, but bytes values are uninitialised too.
Tensor unfilled(DType dtype, int64_t count);

// Into a bool or an integer type; false if it does not fit.
bool store_integer(DType dtype, int64_t value, std::byte* out);
// Into a float type; false if it would become infinite.
bool store_float(DType dtype, double value, std::byte* out);

// Gives the replacement for a field's missing values: a scalar, a whole row, or an undefined tensor if there
// is none.
using DefaultOf = std::function<Tensor(const Field& field)>;

// The row that a default stands for. A scalar fills the field's shape, in which an unknown size is 0.
Tensor default_row(const TensorType& type, const Tensor& fallback);

// As with_bad_records(), for a block of records that are numbered one by one from `first`. It sets the
// origins.
std::vector<Chunk> in_record_order(Chunk good, std::span<const BadRecord> bad, const RecordNamesPtr& names,
                                   int64_t first);

// Gathers one field's values, row after row.
class RowCollector {
 public:
  explicit RowCollector(const TensorType& type);

  // Room for more values of the present row. Bytes values are string_views, which must last until finish().
  std::byte* extend(size_t count) {
    const size_t used = std::exchange(used_, used_ + count * width_);
    if (used_ > values_.size()) values_.resize(2 * used_);
    return values_.data() + used;
  }
  void append(std::string_view value);
  void append(const Tensor& values);
  int64_t size() const { return static_cast<int64_t>(used_ / width_); }

  // Where all the type's sizes are known, this may be left out.
  void end_row(const Shape& shape);
  // Discards everything after the first `rows` rows.
  void keep(int64_t rows);

  Column finish(int64_t rows) const;

 private:
  Tensor flat_values() const;

  TensorType type_;
  bool is_fixed_;
  size_t width_;
  std::vector<std::byte> values_ = std::vector<std::byte>(64);
  size_t used_ = 0;
  RowShapes shapes_;  // only where sizes vary
};

}  // namespace headrace
