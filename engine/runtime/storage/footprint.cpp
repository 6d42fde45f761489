#include "runtime/storage/footprint.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

namespace headrace {
namespace {

constexpr int64_t kPerAllocation = 256;  // a Buffer, its padding and the allocator's headers

// How much of each buffer a column uses. One that it nearly fills is not copied, as a later node, such as a
// shuffle, may be holding it too.
class Coverage {
 public:
  void add(const Buffer* owner, size_t size) {
    if (owner != nullptr && owner->size() >= kSmallestSharedBuffer) used(*owner) += size;
  }

  bool keeps(const Buffer* owner) {
    if (owner == nullptr) return false;
    if (owner->foreign() != nullptr) return true;
    return owner->size() >= kSmallestSharedBuffer && used(*owner) >= owner->size() - owner->size() / 16;
  }

 private:
  // Neighbouring values mostly share a buffer.
  size_t& used(const Buffer& buffer) {
    if (std::exchange(last_, &buffer) != &buffer) last_used_ = &used_[&buffer];
    return *last_used_;
  }

  std::unordered_map<const Buffer*, size_t> used_;
  const Buffer* last_ = nullptr;
  size_t* last_used_ = nullptr;
};

Column with_own_offsets(const Column& ragged) {
  const std::span<const int64_t> offsets = ragged.offsets();
  if (ragged.offsets_owner()->size() == offsets.size_bytes()) return ragged;
  const Tensor own = Tensor::empty(DType::Int64, {std::ssize(offsets)});
  std::ranges::transform(offsets, own.values<int64_t>().begin(), [&](int64_t at) { return at - offsets[0]; });
  return {ragged.values(), own};
}

Column with_compact_tensors(const Column& column) {
  Coverage coverage;
  for (const Tensor& tensor : column.tensors()) coverage.add(tensor.owner().get(), tensor.byte_size());
  const auto stays = [&](const Tensor& tensor) { return coverage.keeps(tensor.owner().get()); };
  if (!column.is_dense() && !column.is_ragged() && std::ranges::none_of(column.tensors(), stays))
    return joined_rows(column.tensors());
  const Column compact = column.transformed([&](const Tensor& tensor) {
    const bool is_whole = tensor.owner() && tensor.owner()->size() == tensor.byte_size();
    return is_whole || stays(tensor) ? tensor : copy_of(tensor);
  });
  return compact.is_ragged() ? with_own_offsets(compact) : compact;
}

Column with_compact_contents(const Column& column) {
  Coverage coverage;
  for (const Tensor& tensor : column.tensors()) {
    for (const BytesView& value : tensor.values<BytesView>()) {
      coverage.add(value.owner(), value.referred_bytes());
      __builtin_prefetch(value.identity().data());  // shuffled texts are rarely in the CPU's cache
    }
  }
  const auto moves = [&](const BytesView& value) {
    return value.referred_bytes() > 0 && !coverage.keeps(value.owner());
  };
  size_t size = 0;
  for (const Tensor& tensor : column.tensors()) {
    for (const BytesView& value : tensor.values<BytesView>())
      size += moves(value) ? value.referred_bytes() : 0;
  }
  if (size == 0) return column;
  BytesArena arena(size);
  return column.transformed([&](const Tensor& tensor) {
    Tensor copy = Tensor::empty(DType::Bytes, tensor.shape());
    std::ranges::transform(
        tensor.values<BytesView>(), copy.values<BytesView>().begin(),
        [&](const BytesView& value) { return moves(value) ? arena.copy(value.view()) : value; });
    copy.keep_contents();
    return copy;
  });
}

}  // namespace

int64_t overhead_bytes(const Chunk& chunk) {
  auto bytes = static_cast<int64_t>(sizeof(Chunk) + chunk.origins.byte_size()) + kPerAllocation / 2;
  for (const Column& column : chunk.columns) {
    bytes += static_cast<int64_t>(sizeof(Column)) + (column.is_ragged() ? kPerAllocation : 0);
    if (!column.is_dense() && !column.is_ragged())
      bytes += static_cast<int64_t>(column.tensors().size_bytes());
    for (const Tensor& tensor : column.tensors()) {
      // A part of a buffer shares its cost with the other parts, so that is next to nothing.
      if (!tensor.owner() || tensor.owner()->size() != tensor.byte_size()) continue;
      const auto& contents = tensor.owner()->contents;
      bytes +=
          kPerAllocation * (1 + (contents && !contents->has_deferred ? std::ssize(contents->buffers) : 0));
    }
  }
  return bytes;
}

Chunk compacted(Chunk chunk) {
  for (Column& column : chunk.columns) {
    if (!column.tensors().empty()) column = with_compact_tensors(column);
  }
  return with_own_contents(std::move(chunk));
}

Chunk with_own_contents(Chunk chunk) {
  const auto refers = [](const Tensor& tensor) {
    return tensor.dtype() == DType::Bytes && tensor.owner()->contents;
  };
  for (Column& column : chunk.columns) {
    if (std::ranges::any_of(column.tensors(), refers)) column = with_compact_contents(column);
  }
  return chunk;
}

}  // namespace headrace
