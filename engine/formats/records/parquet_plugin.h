#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/data/dtype.h"

// What the library that wraps Apache Arrow offers. It links nothing of the engine, so only plain values cross
// here, and it reports a bad file by throwing a std::exception.
namespace headrace::parquet_plugin {

// Reads fewer bytes only at the end of the file. Its exceptions reach the caller unchanged.
using ReadAt = std::function<size_t(int64_t offset, std::span<std::byte> out)>;

struct Memory {
  std::byte* data = nullptr;  // 64-byte aligned
  size_t size = 0;
  std::shared_ptr<void> owner;
};

// A part of the schema. Parquet stores only its scalars, each with two levels: how much of the way to it is
// defined, and which list gets a new item.
struct Node {
  enum class Kind { Scalar, Struct, List, Map };

  Kind kind = Kind::Scalar;
  std::string name;
  int defined = 0;             // from this level up it is not null or, if it is a list or a map, not empty
  int repeated = 0;            // the level of each item of a list or a map but the first
  std::vector<int64_t> sizes;  // of a fixed-size list; more than one if it stores a tensor
  bool is_permuted = false;    // a tensor whose axes are stored in another order
  std::vector<Node> children;  // a list has one, and so has a map: the struct of a key and a value
  int leaf = 0;                // a scalar's place among the leaves
};

// A stored column of scalars.
struct Leaf {
  enum class Kind {
    Plain,
    Null,         // it has no type, and so no values
    Binary,       // bytes that are not declared to be text
    UInt64,       // its bits are passed as int64
    Decimal,      // as float64 or, if it is whole, int64
    LongInteger,  // a whole decimal that int64 may not hold; such a value is passed as kTooLong
  };

  Kind kind = Kind::Plain;
  DType dtype = DType::Bytes;
  std::string time_unit;  // empty if it is no time
};

inline constexpr int64_t kTooLong = INT64_MIN;

// One leaf's part of a row group.
struct Extent {
  int64_t offset = 0;  // it lies within the file
  int64_t stored_bytes = 0;
  int64_t encoded_bytes = 0;  // before compression, but after dictionary and run-length coding
  int64_t entries = 0;        // values, nulls and empty lists
};

// A bytes value.
struct Text {
  uint32_t size;
  const char* data;
};

// Consecutive entries of one page. It is valid until the reader is next used.
struct Run {
  int64_t entries = 0;
  const int16_t* defined = nullptr;   // null if all are fully defined
  const int16_t* repeated = nullptr;  // only inside a list
  int64_t count = 0;                  // of the values; an entry that is not fully defined has none
  const void* values = nullptr;       // which may be unaligned
  // If there are indices, `values` is the dictionary, and stays the same until the reader rests.
  const uint32_t* indices = nullptr;
  int64_t dictionary_size = 0;
  Memory memory_of_texts;  // if they point into memory that never changes
};

inline int64_t count_at_least(std::span<const int16_t> levels, int least) {
  constexpr size_t kAtOnce = 32;  // a fixed size, which the compiler turns into vector instructions
  int64_t count = 0;
  for (; levels.size() >= kAtOnce; levels = levels.subspan(kAtOnce)) {
    int16_t part = 0;
    for (size_t index = 0; index < kAtOnce; ++index)
      part = static_cast<int16_t>(part + (levels[index] >= static_cast<int16_t>(least) ? 1 : 0));
    count += part;
  }
  for (const int16_t level : levels) count += level >= least ? 1 : 0;
  return count;
}

class LeafReader {
 public:
  virtual ~LeafReader() = default;
  // Returns an empty run at the end.
  virtual Run next(int64_t most) = 0;
  // Frees its page and dictionary, to decode them again when it is next read. That read starts with the last
  // `unused` entries of the latest run.
  virtual void rest(int64_t unused) = 0;
};

struct Reading {
  ReadAt read_at;
  Memory (*allocate)(size_t size) = nullptr;
  int64_t least_read_bytes = 0;
  bool spells_decimals = false;  // they are then passed as Text
};

// Its const functions are thread-safe. It must outlive its readers.
class File {
 public:
  virtual ~File() = default;

  virtual const std::vector<Node>& columns() const = 0;
  virtual const std::vector<Leaf>& leaves() const = 0;
  virtual int row_groups() const = 0;
  virtual int64_t rows_in(int group) const = 0;
  virtual Extent extent(int group, int leaf) const = 0;
  // Whether the footer says that the leaf has entries, and all are null.
  virtual bool is_all_null(int leaf) const = 0;
  virtual std::unique_ptr<LeafReader> read(int group, int leaf, Reading reading) const = 0;
};

using Open = std::unique_ptr<File> (*)(int64_t size, ReadAt read_at);
struct WrittenField {
  std::string name;
  DType dtype;                 // not bfloat16
  std::vector<int64_t> sizes;  // -1 where they vary
};

class Writer {
 public:
  virtual ~Writer() = default;
  // Give each field's in turn to make a row. For bytes, `values` are Texts.
  virtual void add(int field, std::span<const int64_t> sizes, const void* values) = 0;
  virtual void end_row_group() = 0;
  virtual void finish() = 0;
};

// Its exceptions reach the caller unchanged.
using Append = std::function<void(std::string_view bytes)>;
using Create = std::unique_ptr<Writer> (*)(const std::vector<WrittenField>& fields, Append append);

// The names of the library's symbols, an Open and a Create. The number changes whenever this header does.
inline constexpr const char* kOpenSymbol = "headrace_open_parquet_4";
inline constexpr const char* kCreateSymbol = "headrace_create_parquet_4";

// For the engine's side. Throws Error if the library is missing.
void* symbol_named(const char* name);

}  // namespace headrace::parquet_plugin
