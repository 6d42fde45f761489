#pragma once

#include "runtime/stream.h"

namespace headrace {

// A whole pass held in memory. Once filled it is shared, and any number of streams may read it at once.
class StoredChunks {
 public:
  void append(Chunk chunk);
  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }

  static StreamPtr open(std::shared_ptr<const StoredChunks> stored);

 private:
  class Replay;

  std::vector<Chunk> chunks_;
  std::vector<int64_t> ends_;
  bool uniform_ = true;  // no failures, one signature
};

}  // namespace headrace
