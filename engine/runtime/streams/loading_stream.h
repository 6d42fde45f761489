#pragma once

#include <set>

#include "runtime/streams/stream.h"

namespace headrace {

// Whether any of its values is a file that has not been read yet.
bool has_deferred_bytes(const Chunk& chunk);

// Reads elements' deferred files. Files that are remote, or slow to come, are read many at a time.
class FileLoader {
 public:
  // Whether it would read those fields of the chunk many at a time. Null stands for all the fields.
  bool overlaps(const Chunk& chunk, const std::set<std::string>* fields = nullptr);
  // How many elements to give to load(). It is few where the files are large.
  int64_t group() const;
  // Returns a chunk for each element. A file that cannot be read fails its element.
  std::vector<Chunk> load(const Chunk& chunk, const std::set<std::string>* fields = nullptr);
  std::vector<Chunk> load(std::vector<Chunk> elements, const std::set<std::string>* fields = nullptr);

 private:
  bool overlaps_ = false;
  int slow_reads_ = 0;  // in a row
  int64_t largest_bytes_ = 0;
};

// Reads the files of single elements side by side.
void load_files(std::span<Chunk> elements, const std::set<std::string>* fields = nullptr);

// The same elements with their deferred files read.
StreamPtr with_files_loaded(StreamPtr input);

}  // namespace headrace
