#include "runtime/storage/footprint.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

namespace headrace {
namespace {

constexpr int64_t kPerAllocation = 256;  // a Buffer, its padding and the allocator's headers
constexpr size_t kAlignment = 8;

// How much of each buffer a column uses. One that it nearly fills is not copied, as a later node, such as a
// shuffle, may be holding it too.
class Coverage {
 public:
  void add(const BufferPtr& owner, size_t size) {
    if (owner && owner->size() >= kSmallestSharedBuffer) used(*owner) += size;
  }

  bool keeps(const BufferPtr& owner) {
    if (!owner) return false;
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

size_t aligned(size_t size) { return (size + kAlignment - 1) / kAlignment * kAlignment; }

void compact_numbers(std::span<Tensor> tensors) {
  Coverage coverage;
  for (const Tensor& tensor : tensors) coverage.add(tensor.owner(), tensor.byte_size());
  const auto moves = [&](const Tensor& tensor) { return !coverage.keeps(tensor.owner()); };
  size_t size = 0;
  for (const Tensor& tensor : tensors) size += moves(tensor) ? aligned(tensor.byte_size()) : 0;
  const auto buffer = std::make_shared<Buffer>(size);
  std::byte* out = buffer->data();
  for (Tensor& tensor : tensors) {
    if (!moves(tensor)) continue;
    std::memcpy(out, tensor.data(), tensor.byte_size());
    tensor = Tensor(tensor.dtype(), tensor.shape(), buffer, out);
    out += aligned(tensor.byte_size());
  }
}

void compact_bytes(std::span<Tensor> tensors) {
  Coverage coverage;
  for (const Tensor& tensor : tensors) {
    for (const Bytes& value : tensor.values<Bytes>()) coverage.add(value.owner(), value.identity().size());
  }
  const auto moves = [&](const Bytes& value) {
    return !value.is_deferred() && !coverage.keeps(value.owner());
  };
  int64_t count = 0;
  size_t size = 0;
  for (const Tensor& tensor : tensors) {
    count += tensor.count();
    for (const Bytes& value : tensor.values<Bytes>()) size += moves(value) ? value.view().size() : 0;
  }
  const Tensor all = Tensor::empty(DType::Bytes, {count});
  const auto buffer = std::make_shared<Buffer>(size);
  auto* out = reinterpret_cast<char*>(buffer->data());
  int64_t first = 0;
  for (Tensor& tensor : tensors) {
    Tensor copy = all.rows(first, tensor.count()).reshaped(tensor.shape());
    first += tensor.count();
    std::ranges::transform(tensor.values<Bytes>(), copy.values<Bytes>().begin(), [&](const Bytes& value) {
      if (!moves(value)) return value;
      const size_t length = value.view().copy(out, value.view().size());
      return Bytes(buffer, {std::exchange(out, out + length), length});
    });
    tensor = std::move(copy);
  }
}

}  // namespace

int64_t overhead_bytes(const Chunk& chunk) {
  auto bytes = static_cast<int64_t>(sizeof(Chunk) + chunk.origins.byte_size()) + kPerAllocation / 2;
  // A part of a buffer shares its cost with the other parts, so that is next to nothing.
  const auto count_if_whole = [&](const BufferPtr& owner, size_t size) {
    if (owner && owner->size() == size) bytes += kPerAllocation;
  };
  for (const Column& column : chunk.columns) {
    bytes += static_cast<int64_t>(sizeof(Column) + column.list().capacity() * sizeof(Tensor));
    for (const Tensor& tensor : column.tensors()) {
      count_if_whole(tensor.owner(), tensor.byte_size());
      if (tensor.dtype() != DType::Bytes) continue;
      for (const Bytes& value : tensor.values<Bytes>())
        count_if_whole(value.owner(), value.identity().size());
    }
  }
  return bytes;
}

Chunk compacted(Chunk chunk) {
  for (Column& column : chunk.columns) {
    std::vector<Tensor> tensors(column.tensors().begin(), column.tensors().end());
    if (tensors.empty()) continue;
    (tensors.front().dtype() == DType::Bytes ? compact_bytes : compact_numbers)(tensors);
    column = column.is_dense() ? Column(std::move(tensors.front())) : Column(std::move(tensors));
  }
  return chunk;
}

}  // namespace headrace
