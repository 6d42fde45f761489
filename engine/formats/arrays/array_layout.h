#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/data/tensor.h"
#include "io/reader.h"

namespace headrace {

// How rows of one size lie in a file: what NumPy, IDX and raw binary files have in common.

// One value as it is stored.
struct StoredType {
  enum class Coding {
    Plain,
    UInt32,       // becomes int64
    UInt64,       // becomes int64, where it fits
    PaddedBytes,  // loses its trailing zeros
    PaddedUtf32,  // likewise, and becomes UTF-8
  };

  static StoredType plain(DType dtype, bool big_endian);
  // One of the engine's numeric types, or uint32 or uint64.
  static std::optional<StoredType> named(std::string_view name, bool big_endian);

  DType dtype = DType::UInt8;  // once read
  Coding coding = Coding::Plain;
  int64_t bytes = 1;
  bool big_endian = false;
  std::string time_unit;  // of a date or a duration, such as ms
};

// A field within each item. Only NumPy's structured arrays have several, or a shape.
struct ItemField {
  std::string name;
  StoredType stored;
  int64_t offset = 0;
  Shape shape;
};

struct ArrayLayout {
  std::string name;  // for messages
  std::vector<ItemField> fields;
  int64_t item_bytes = 0;
  Shape row_shape;              // in items
  int64_t stride = 0;           // in bytes, from one row to the next
  std::optional<int64_t> rows;  // unknown for a compressed file of windows
  bool is_windows = false;      // no header gives a row count; rows go on while one fits
  // Where the rows start in a local file as it is stored, if they are all there, whole, in order and
  // uncompressed.
  std::optional<int64_t> verbatim_offset;

  int64_t row_bytes() const { return row_shape.count() * item_bytes; }
  TensorType type_of(const ItemField& field) const;
  // Throws Error past the limits on a row.
  void check_limits() const;

  // Whether stored rows, side by side, are already a tensor's contents.
  bool needs_no_conversion() const;
  // Fills `out`, whose first axis counts rows that start `stored_stride` apart.
  void convert(const ItemField& field, const std::byte* stored, int64_t stored_stride,
               const Tensor& out) const;
};

struct OpenArray {
  ArrayLayout layout;
  std::unique_ptr<Reader> rows;  // from the first
  // Opens another reader, so many bytes past the first row. It is null if seeking is no quicker than reading.
  std::function<std::unique_ptr<Reader>(int64_t bytes)> reopen;
};

// An array that takes up the rest of a file. `reader` has just given its header, of `header_bytes`.
OpenArray rest_of_file(ArrayLayout layout, const std::string& path, std::unique_ptr<Reader> reader,
                       int64_t header_bytes, Compression compression = Compression::ByContent);

}  // namespace headrace
