#pragma once

#include "pipeline/opening.h"

// What a shard needs of the sources in record_source.h, to give each rank files of its own.
namespace headrace {

struct RecordFiles {
  int64_t count = 0;      // 0 for any other node, and for a path that waits for an item
  bool seekable = false;  // it finds a record by its position, without reading the files before it
};

RecordFiles record_files(const NodeSetup& source);

// Opens the input of `reader`, which is such a source, on every `count`th of its files from the `index`th.
StreamPtr open_share_of_files(const Opening& reader, int64_t index, int64_t count);

}  // namespace headrace
