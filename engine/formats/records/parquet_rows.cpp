#include "formats/records/parquet_rows.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace headrace {
namespace {

using parquet_plugin::LeafValues;
using parquet_plugin::ListLevel;

bool is_null(const std::vector<bool>& nulls, int64_t index) { return !nulls.empty() && nulls[index]; }

// One field's values in a batch.
class FieldRows {
 public:
  FieldRows(const Field& field, const ParquetField& how, const LeafValues& values)
      : field_(field), how_(how), values_(values), width_(size_of(field.type.dtype)) {
    assert(std::ssize(values.lists) == field.type.shape.rank());
  }

  // Whether all the rows are valid and contiguous, so that none needs checking separately.
  bool is_plain() const {
    return values_.lists.empty() && (values_.nulls.empty() || fills_nulls()) && !how_.is_uint64;
  }

  // Why the row cannot become a tensor, or "" if it can.
  std::string flaw_of(int64_t row) const {
    if (is_missing(row) && how_.fallback.defined()) return {};
    Extent extent;
    if (std::string flaw = measure(row, extent); !flaw.empty()) return flaw;
    if (values_.nulls.empty() && !how_.is_uint64) return {};
    for (int64_t index = extent.begin; index < extent.end; ++index) {
      if (is_null(values_.nulls, index)) {
        if (!fills_nulls()) return no_value();
      } else if (how_.is_uint64 && reinterpret_cast<const int64_t*>(values_.data)[index] < 0) {
        return fmt::format("column {} holds {}, which does not fit in int64. Leave it out of columns.",
                           field_.name, reinterpret_cast<const uint64_t*>(values_.data)[index]);
      }
    }
    return {};
  }

  // The rows must all be valid.
  void collect(int64_t begin, int64_t end, RowCollector& out) const {
    if (values_.lists.empty()) return collect_scalars(begin, end, out);
    for (int64_t row = begin; row < end; ++row) {
      if (is_missing(row)) {
        out.append(how_.fallback_row);
        out.end_row(how_.fallback_row.shape());
        continue;
      }
      Extent extent;
      measure(row, extent);
      collect_scalars(extent.begin, extent.end, out);
      out.end_row(extent.shape);
    }
  }

 private:
  // A row's scalars.
  struct Extent {
    int64_t begin = 0;
    int64_t end = 0;
    Shape shape;
  };

  bool is_missing(int64_t row) const {
    return is_null(values_.lists.empty() ? values_.nulls : values_.lists.front().nulls, row);
  }
  bool has_scalar_default() const { return how_.fallback.defined() && how_.fallback.shape().rank() == 0; }
  // As in a CSV file, null text becomes empty text.
  bool fills_nulls() const { return has_scalar_default() || field_.type.dtype == DType::Bytes; }

  std::string no_value() const {
    return fmt::format("column {} holds a null. Give it a value in defaults.", field_.name);
  }

  // Returns the flaw in the row's lists, if any.
  std::string measure(int64_t row, Extent& extent) const {
    extent = {row, row + 1, field_.type.shape};
    for (int axis = 0; axis < extent.shape.rank(); ++axis) {
      const ListLevel& level = values_.lists[axis];
      for (int64_t list = extent.begin; list < extent.end; ++list) {
        if (is_null(level.nulls, list)) {
          return axis == 0 ? no_value()
                           : fmt::format("column {} has a null in place of an inner list.", field_.name);
        }
        const int64_t size = level.begins[list + 1] - level.begins[list];
        if (extent.shape[axis] == kUnknownSize) extent.shape[axis] = size;
        if (size == extent.shape[axis]) continue;
        return fmt::format(
            "column {} has inner lists of {} and {} items, which make no tensor. Leave it out of columns.",
            field_.name, extent.shape[axis], size);
      }
      extent.shape[axis] = std::max<int64_t>(extent.shape[axis], 0);
      extent.begin = level.begins[extent.begin];
      extent.end = level.begins[extent.end];
    }
    return {};
  }

  void collect_scalars(int64_t begin, int64_t end, RowCollector& out) const {
    if (begin == end) return;
    if (field_.type.dtype == DType::Bytes) {
      const std::string_view fallback = has_scalar_default() ? how_.fallback.values<Bytes>()[0].view() : "";
      for (int64_t index = begin; index < end; ++index) {
        const int64_t* place = values_.byte_begins + index;
        out.append(is_null(values_.nulls, index)
                       ? fallback
                       : std::string_view(reinterpret_cast<const char*>(values_.data) + place[0],
                                          place[1] - place[0]));
      }
      return;
    }
    std::byte* numbers = out.extend(end - begin);
    std::memcpy(numbers, values_.data + begin * width_, (end - begin) * width_);
    for (int64_t index = begin; index < end && !values_.nulls.empty(); ++index) {
      if (values_.nulls[index]) std::memcpy(numbers + (index - begin) * width_, how_.fallback.data(), width_);
    }
  }

  const Field& field_;
  const ParquetField& how_;
  const LeafValues& values_;
  size_t width_;
};

}  // namespace

std::vector<Chunk> parquet_elements(const parquet_plugin::Batch& batch, const SignaturePtr& signature,
                                    std::span<const ParquetField> fields, const RecordNamesPtr& names,
                                    int64_t first_row) {
  std::vector<FieldRows> columns;
  std::map<int64_t, std::string> flaws;
  for (size_t index = 0; index < fields.size(); ++index) {
    const FieldRows& column =
        columns.emplace_back((*signature)[index], fields[index], batch.leaves[fields[index].leaf]);
    if (column.is_plain()) continue;
    for (int64_t row = 0; row < batch.rows; ++row) {
      if (std::string flaw = column.flaw_of(row); !flaw.empty()) flaws.try_emplace(row, std::move(flaw));
    }
  }

  Chunk good{.signature = signature, .size = batch.rows - std::ssize(flaws)};
  for (size_t index = 0; index < columns.size() && good.size > 0; ++index) {
    RowCollector rows((*signature)[index].type);
    int64_t begin = 0;
    for (const auto& [row, flaw] : flaws) columns[index].collect(std::exchange(begin, row + 1), row, rows);
    columns[index].collect(begin, batch.rows, rows);
    good.columns.push_back(rows.finish(good.size));
  }
  std::vector<BadRecord> bad;
  bad.reserve(flaws.size());
  for (auto& [row, flaw] : flaws) bad.push_back({row - std::ssize(bad), first_row + row, std::move(flaw)});
  return in_record_order(std::move(good), bad, names, first_row);
}

}  // namespace headrace
