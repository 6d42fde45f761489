#pragma once

#include <parquet/metadata.h>

#include "formats/records/parquet_plugin.h"

namespace headrace::parquet_plugin {

// Where a leaf's pages are, and how they are stored.
struct StoredLeaf {
  const Leaf& leaf;
  const parquet::ColumnDescriptor& descriptor;
  Extent extent;
  arrow::Compression::type codec;
  bool is_always_compressed;  // even where a page says that it is not
};

std::unique_ptr<LeafReader> leaf_reader(const StoredLeaf& stored, Reading reading);

}  // namespace headrace::parquet_plugin
