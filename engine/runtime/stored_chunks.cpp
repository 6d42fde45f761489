#include "runtime/stored_chunks.h"

#include <algorithm>

#include "runtime/row_picker.h"

namespace headrace {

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

  std::optional<int64_t> addressable_size() override {
    return stored_->uniform_ ? std::optional(stored_->size()) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    for (const int64_t position : positions) {
      const auto [chunk, row] = locate(position);
      picker_.add(*chunk, row);
    }
    return picker_.take();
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

}  // namespace headrace
