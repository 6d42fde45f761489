#include "runtime/pass_store.h"

#include <deque>

#include "runtime/footprint.h"
#include "runtime/row_picker.h"

namespace headrace {
namespace {

// Chunks are copied together into blocks this large. That sheds the overhead of small ones, and puts them on
// huge pages, where shuffled reads miss the TLB far less.
constexpr int64_t kBlockBytes = 16 << 20;
constexpr int64_t kBlockElements = 1 << 16;

}  // namespace

struct PassStore::Recording {
  explicit Recording(const NodeContext& node)
      : account(node.account()),
        block_bytes(std::min(kBlockBytes, node.run->memory_budget / 16)),
        reservation(node, "the cache", "Cache earlier, where elements are smaller") {}

  void add(const Chunk& chunk) {
    if (!picker.accepts(chunk)) pack();
    const Chunk& kept = loose.emplace_back(chunk);
    for (int64_t row = 0; row < kept.size; ++row) picker.add(kept, row);
    hold(kept, 1);
    loose_bytes += static_cast<int64_t>(kept.byte_size()) + overhead_bytes(kept);
    // A few lines left by a filter may each keep a whole block of their file alive.
    const bool holds_more = account.ledger->bytes(account.index) - held_when_packed >= 2 * block_bytes;
    if (loose_bytes >= block_bytes || holds_more || picker.size() >= kBlockElements) pack();
  }

  void pack() {
    Chunk block = compacted(picker.take());
    for (const Chunk& chunk : loose) hold(chunk, -1);
    loose.clear();
    loose_bytes = 0;
    if (block.empty()) return;
    hold(block, 1);
    chunks.append(std::move(block));
    held_when_packed = account.ledger->bytes(account.index);
  }

  void finish() {
    pack();
    picker = {};
    // Whatever is upstream is over, and would have left its blocks idle for the rest of the run.
    if (reservation.bytes() >= kBlockBytes) account.ledger->release_idle_blocks();
  }

  // `sign` is 1 to take a chunk on, and -1 to let it go.
  void hold(const Chunk& chunk, int sign) {
    const int64_t extra = sign * overhead_bytes(chunk);
    reservation.resize(reservation.bytes() + sign * static_cast<int64_t>(chunk.byte_size()) + extra);
    charge.set(overhead += extra);
    chunk.pin_to(account);
  }

  MemoryAccount account;
  int64_t block_bytes;
  StoredChunks chunks;
  std::deque<Chunk> loose;
  int64_t loose_bytes = 0;
  int64_t held_when_packed = account.ledger->bytes(account.index);
  RowPicker picker;  // all of `loose`
  Reservation reservation;
  MemoryCharge charge;
  int64_t overhead = 0;
};

PassStore::Recorder::Recorder(std::shared_ptr<PassStore> store, const NodeContext& node)
    : store_(std::move(store)) {
  const std::lock_guard lock(store_->mutex_);
  if (store_->under_way_.expired()) store_->under_way_ = recording_ = std::make_shared<Recording>(node);
}

void PassStore::Recorder::record(const Chunk& chunk) {
  if (!recording_) return;
  if (!chunk.empty()) return recording_->add(chunk);
  recording_->finish();
  const std::lock_guard lock(store_->mutex_);
  store_->complete_ = std::move(recording_);
}

StreamPtr PassStore::replay() {
  const std::lock_guard lock(mutex_);
  return complete_ ? StoredChunks::open({complete_, &complete_->chunks}) : nullptr;
}

}  // namespace headrace
