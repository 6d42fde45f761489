#pragma once

#include "core/error.h"
#include "core/work.h"
#include "formats/records/parquet_plugin.h"
#include "formats/typed_fields.h"

namespace headrace::parquet {

using parquet_plugin::Leaf;
using parquet_plugin::Node;

// Runs `action`, and turns an exception from Arrow into the Error "`what()` (Arrow's message)."
template <typename What, typename Action>
auto through_arrow(What what, Action action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    std::string_view reason = error.what();
    reason = reason.substr(0, std::min<size_t>(reason.find('\n'), 300));
    fail("{} ({}).", what(), reason.substr(0, reason.find_last_not_of(". ") + 1));
  }
}

// What one field is made from: a scalar or a map, and the lists around it.
struct StoredColumn {
  std::string name;                  // parent_child
  std::vector<std::string> parents;  // the names of the structs and maps around it
  Node root;                         // without those structs
  std::vector<int> leaves;           // consecutive; only a map has several
  std::optional<TensorType> type;    // nothing if no tensor can hold it, whatever its values
  bool is_of_a_map = false;          // its keys or its values, of which a null map has none
};

struct RowGroup {
  int64_t first_row;
  int64_t rows;
};

// A file whose footer has been read.
struct OpenFile {
  explicit OpenFile(std::string path_to_open);

  // The column's only leaf, or a map's first.
  const Leaf& leaf_of(const StoredColumn& column) const { return file->leaves()[column.leaves.front()]; }
  // Whether it is a column of scalars that are all null, so that its type means little.
  bool is_all_null(const StoredColumn& column) const;
  parquet_plugin::Extent extent(int group, int leaf) const;

  std::string path;
  parquet_plugin::ReadAt read_at;
  std::unique_ptr<parquet_plugin::File> file;
  std::vector<StoredColumn> columns;
  std::vector<RowGroup> groups;
  int64_t rows = 0;
  MemoryCharge footer;
};

}  // namespace headrace::parquet
