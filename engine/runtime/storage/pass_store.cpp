#include "runtime/storage/pass_store.h"

#include <algorithm>
#include <deque>

#include "runtime/storage/footprint.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

// Chunks are copied together into blocks this large. That sheds the overhead of small ones, and puts them on
// huge pages, where shuffled reads miss the TLB far less.
constexpr int64_t kBlockBytes = 16 << 20;
constexpr int64_t kBlockElements = 1 << 16;

}  // namespace

class StoredChunks::Replay : public Stream {
 public:
  explicit Replay(std::shared_ptr<const StoredChunks> stored) : stored_(std::move(stored)) {}

  Chunk next(int64_t most) override {
    if (position_ == stored_->size()) return {};
    const auto [chunk, row] = locate(position_);
    const int64_t count = std::min(most, chunk->size - row);
    position_ += count;
    return chunk->slice(row, count);
  }

  int64_t seek(int64_t position) override { return position_ = std::min(position, stored_->size()); }

  std::optional<RandomAccess> random_access() override {
    if (!stored_->uniform_) return std::nullopt;
    return RandomAccess{stored_->size(), [this](std::span<const int64_t> positions) {
                          for (const int64_t position : positions) {
                            const auto [chunk, row] = locate(position);
                            picker_.add(*chunk, row);
                          }
                          return picker_.take();
                        }};
  }

 private:
  std::pair<const Chunk*, int64_t> locate(int64_t position) const {
    const auto end = std::upper_bound(stored_->ends_.begin(), stored_->ends_.end(), position);
    const Chunk& chunk = stored_->chunks_[end - stored_->ends_.begin()];
    return {&chunk, position - (*end - chunk.size)};
  }

  std::shared_ptr<const StoredChunks> stored_;
  int64_t position_ = 0;
  RowPicker picker_;
};

void StoredChunks::append(Chunk chunk) {
  if (chunk.empty()) return;
  uniform_ =
      uniform_ && !chunk.failed() && (chunks_.empty() || *chunks_.front().signature == *chunk.signature);
  ends_.push_back(size() + chunk.size);
  chunks_.push_back(std::move(chunk));
}

StreamPtr StoredChunks::open(std::shared_ptr<const StoredChunks> stored) {
  return std::make_unique<Replay>(std::move(stored));
}

struct PassStore::Recording {
  explicit Recording(const NodeContext& node)
      : account(node.account()),
        block_bytes(block_bytes_within(node.run->memory_budget)),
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

int64_t PassStore::block_bytes_within(int64_t memory_budget) {
  return std::min(kBlockBytes, memory_budget / 16);
}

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
