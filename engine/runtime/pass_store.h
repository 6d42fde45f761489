#pragma once

#include <mutex>

#include "runtime/context.h"
#include "runtime/stored_chunks.h"

namespace headrace {

// Holds one complete pass for all later readers. Only one reader records at a time, and none ever waits for
// it.
class PassStore {
  struct Recording;

 public:
  class Recorder {
   public:
    // It records nothing if another is at work.
    Recorder(std::shared_ptr<PassStore> store, const NodeContext& node);

    // The empty chunk completes the pass. A recorder that is destroyed before then leaves nothing behind.
    void record(const Chunk& chunk);

   private:
    std::shared_ptr<PassStore> store_;
    std::shared_ptr<Recording> recording_;
  };

  // Null until a pass is complete.
  StreamPtr replay();

 private:
  std::mutex mutex_;
  std::weak_ptr<Recording> under_way_;
  std::shared_ptr<Recording> complete_;
};

}  // namespace headrace
