#pragma once

#include <cstring>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/data/chunk.h"
#include "core/error.h"

namespace headrace {

inline constexpr size_t kMaxColumns = 65'536;

// A parameter that is a map by column, or one value for all.
template <typename T>
struct ByColumn {
  std::optional<T> all;
  std::vector<std::pair<std::string, T>> named;
};

struct StatedDefault {
  std::vector<std::string> values;  // one, unless it is a list
  bool is_list = false;
  DType natural_type = DType::Bytes;  // int64, float32, bool or bytes
};

// The parameters that describe a table's columns.
struct ColumnOptions {
  std::vector<std::string> columns;  // none for all
  ByColumn<TensorType> types;
  ByColumn<StatedDefault> defaults;
};

// Finds a name by its exact spelling, or else ignoring letter case if that matches only one.
class NameIndex {
 public:
  static constexpr int kAbsent = -1;
  static constexpr int kRepeated = -2;

  explicit NameIndex(std::span<const std::string> names);
  int find(const std::string& name) const;

 private:
  std::unordered_map<std::string, int> exact_;
  std::unordered_map<std::string, int> folded_;
};

struct ChosenColumn {
  std::string name;
  int source;  // among those available; NameIndex::kAbsent for one that only has a default
  const TensorType* type = nullptr;
  const StatedDefault* own_default = nullptr;
};

// Throws Error if a parameter names a column that `where`, a file, does not have.
std::vector<ChosenColumn> choose_columns(const ColumnOptions& options, std::span<const std::string> available,
                                         const std::string& where);

// Chooses a column's type from the type that its values need (`found`, or nothing if it has none) and its
// default. Decimals, of any `found` type, are float64 if the column `is_wide`.
DType type_with_default(std::optional<DType> found, const ChosenColumn& column, const ColumnOptions& options,
                        bool has_gaps, bool is_wide);

// The replacement for a missing value. Its values are in stored form, so a number is its bytes in memory.
struct Fallback {
  std::vector<std::string> values;
  bool is_list = false;
};

// A default for all columns applies only to those of its own kind, text or numbers. Throws Error if it does
// not fit.
std::optional<Fallback> fallback_for(const ChosenColumn& column, const TensorType& type,
                                     const ColumnOptions& options);

// "WHERE has more than one column called NAME. ..."
std::string repeated_column(std::string_view where, std::string_view name);
// "NAME has no value. ..."
std::string no_value(std::string_view name, DType dtype);

// Collects a field's values, record by record. Text is copied, so that no element keeps its whole block
// alive.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(DType dtype) : dtype_(dtype) {}

  // Text is given as itself, and a number as its bytes in memory.
  void add(std::string_view stored);
  template <typename T>
  [[gnu::always_inline]] void add_value(T value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }

  // Ends a record, which holds the values added since the last call.
  void keep_record(const Shape& shape) {
    kept_ = size_;
    shapes_.add(shape);
  }
  void drop_record() { size_ = kept_; }
  // Gives away the values added since the last record. Text stays alive as long as this object.
  void move_record_to(void* out) {
    std::memcpy(out, values_.data() + kept_, size_ - kept_);
    drop_record();
  }

  Column finish() const;

 private:
  std::byte* extend(size_t bytes) {
    if (size_ + bytes > values_.size()) values_.resize(4 * (size_ + bytes));
    return values_.data() + std::exchange(size_, size_ + bytes);
  }

  DType dtype_;
  std::vector<std::byte> values_;
  size_t size_ = 0;
  size_t kept_ = 0;
  BytesArena arena_;
  RowShapes shapes_;
};

}  // namespace headrace
