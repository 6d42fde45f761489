#pragma once

#include "inspect/node_reader.h"

namespace headrace::inspect {

// Where samples only name their files, as the rows of a labels.csv do, the next map knows how to find them.
// This runs that part of its function. Thread-safe.
class FileFinder {
 public:
  // `samples` is `output`, or a node on the way to it.
  FileFinder(const NodeSetup& samples, const NodeSetup& output);

  // The chunk's rows, each with one more field for each file, which is deferred. A row whose path cannot be
  // made fails.
  std::vector<Chunk> with_files(const Chunk& chunk) const;

 private:
  const NodeSetup* map_ = nullptr;
};

// Whether this map reads a file that the sample names, whatever the branches and random draws. Its input's
// fields must be known.
bool has_findable_files(const NodeSetup& map);

}  // namespace headrace::inspect
