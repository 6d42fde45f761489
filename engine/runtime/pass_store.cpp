#include "runtime/pass_store.h"

#include "runtime/footprint.h"

namespace headrace {

struct PassStore::Recording {
  explicit Recording(const NodeContext& node)
      : reservation(node, "the cache", "Cache earlier, where elements are smaller") {}

  StoredChunks chunks;
  Reservation reservation;
  MemoryCharge charge;
  int64_t overhead = 0;
};

PassStore::Recorder::Recorder(std::shared_ptr<PassStore> store, const NodeContext& node)
    : store_(std::move(store)), account_(node.account()) {
  const std::lock_guard lock(store_->mutex_);
  if (store_->under_way_.expired()) store_->under_way_ = recording_ = std::make_shared<Recording>(node);
}

void PassStore::Recorder::record(const Chunk& chunk) {
  if (!recording_) return;
  if (chunk.empty()) {
    const std::lock_guard lock(store_->mutex_);
    store_->complete_ = std::move(recording_);
    return;
  }
  const int64_t overhead = overhead_bytes(chunk);
  recording_->reservation.resize(recording_->reservation.bytes() + static_cast<int64_t>(chunk.byte_size()) +
                                 overhead);
  recording_->charge.set(recording_->overhead += overhead);
  chunk.pin_to(account_);
  recording_->chunks.append(chunk);
}

StreamPtr PassStore::replay() {
  const std::lock_guard lock(mutex_);
  return complete_ ? StoredChunks::open({complete_, &complete_->chunks}) : nullptr;
}

}  // namespace headrace
