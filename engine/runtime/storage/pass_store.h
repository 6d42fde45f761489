#pragma once

#include <mutex>

#include "runtime/scheduling/context.h"
#include "runtime/streams/stream.h"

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

// Holds one complete pass for all later readers. Only one reader records at a time, and none ever waits for
// it.
class PassStore {
  struct Recording;

 public:
  class Recorder {
   public:
    // It records nothing if another recorder is active.
    Recorder(std::shared_ptr<PassStore> store, const NodeContext& node);

    bool is_recording() const { return recording_ != nullptr; }
    // The empty chunk completes the pass. A recorder that is destroyed before then leaves nothing behind.
    void record(const Chunk& chunk);

   private:
    std::shared_ptr<PassStore> store_;
    std::shared_ptr<Recording> recording_;
  };

  // It copies small chunks together into blocks of this size.
  static int64_t block_bytes_within(int64_t memory_budget);

  // Returns null until a pass is complete.
  StreamPtr replay();

 private:
  std::mutex mutex_;
  std::weak_ptr<Recording> under_way_;
  std::shared_ptr<Recording> complete_;
};

}  // namespace headrace
