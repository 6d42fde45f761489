#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/data/dtype.h"

// What the library that wraps Apache Arrow offers. It links nothing of the engine, so only plain values cross
// here, and it reports a bad file by throwing std::runtime_error.
namespace headrace::parquet_plugin {

struct Source {
  int64_t size = 0;
  // Reads fewer bytes only at the end of the file. Its exceptions reach the caller unchanged.
  std::function<size_t(int64_t offset, std::span<std::byte> out)> read_at;
  bool is_remote = false;  // so that few large reads beat many small ones
};

// A column of scalars, inside any number of structs and lists.
struct Leaf {
  std::string name;                  // parent_child
  std::vector<std::string> parents;  // the names of the structs around it
  std::vector<int64_t> sizes;        // of the lists around it; negative where they vary
  std::optional<DType> dtype;        // nothing if no tensor can hold it
  bool is_uint64 = false;            // its bits are passed as int64
  std::string arrow_type;
};

// List i holds the next level's items from begins[i] to begins[i + 1].
struct ListLevel {
  std::vector<int64_t> begins;
  std::vector<bool> nulls;  // empty when there is none
};

// One leaf's values in some rows.
struct LeafValues {
  std::vector<ListLevel> lists;  // outermost first
  const std::byte* data = nullptr;
  const int64_t* byte_begins = nullptr;  // for bytes, where each value starts in `data`
  std::vector<bool> nulls;               // empty when there is none
  int64_t bytes = 0;
  std::shared_ptr<const void> owner;
};

struct Batch {
  int64_t rows = 0;
  std::vector<LeafValues> leaves;
};

class RowGroupReader {
 public:
  virtual ~RowGroupReader() = default;
  // Returns an empty batch at the end.
  virtual Batch next(int64_t most) = 0;
};

// Its const functions are thread-safe.
class File {
 public:
  virtual ~File() = default;

  virtual const std::vector<Leaf>& leaves() const = 0;
  virtual int row_groups() const = 0;
  virtual int64_t rows_in(int group) const = 0;
  // The column's size before compression, but after dictionary and run-length coding.
  virtual int64_t encoded_bytes(int group, int leaf) const = 0;
  // `leaves` must be in ascending order. The reader holds one page of each at a time.
  virtual std::unique_ptr<RowGroupReader> read(int group, const std::vector<int>& leaves) const = 0;
};

using Open = std::unique_ptr<File> (*)(Source source);
// The name of the library's one symbol, an Open. The number changes whenever this header does.
inline constexpr const char* kOpenSymbol = "headrace_open_parquet_1";

}  // namespace headrace::parquet_plugin
