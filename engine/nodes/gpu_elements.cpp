#include "nodes/gpu_elements.h"

#include <algorithm>

#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "nodes/gpu_device.h"
#include "runtime/chunk_queue.h"

namespace headrace {
namespace {

// Does something to each chunk on its way, and leaves order and positions alone.
class RelayStream : public Stream {
 public:
  using Action = std::function<void(Chunk&)>;

  RelayStream(StreamPtr input, Action action) : action_(std::move(action)), input_(std::move(input)) {}

  Chunk next(int64_t most) override { return relayed(input_->next(most)); }
  std::optional<int64_t> addressable_size() override { return input_->addressable_size(); }
  Chunk fetch(std::span<const int64_t> positions) override { return relayed(input_->fetch(positions)); }
  Selection narrow(const Selection& wanted) override { return input_->narrow(wanted); }

 private:
  Chunk relayed(Chunk chunk) const {
    action_(chunk);
    return chunk;
  }

  Action action_;
  StreamPtr input_;
};

// For an action that waits for the GPU, and so is too slow for a reader that takes small elements singly.
class BulkRelayStream : public RelayStream {
 public:
  using RelayStream::RelayStream;

  Chunk next(int64_t most) override {
    constexpr int64_t kWorthAWait = 1 << 20;
    if (held_.empty()) {
      Chunk chunk = RelayStream::next(std::max(most, bulk_));
      if (chunk.empty() || chunk.failed()) return chunk;
      bulk_ = kWorthAWait / (static_cast<int64_t>(chunk.byte_size()) / chunk.size + 1);
      held_.push(std::move(chunk));
    }
    return held_.take(most);
  }

 private:
  ChunkQueue held_;
  int64_t bulk_ = 1;
};

}  // namespace

StreamPtr with_uploads(StreamPtr input, const NodeSetup& node, const NodeContext& context) {
  const std::shared_ptr<cuda::GpuUser> user = use_gpu(node, context);
  return std::make_unique<RelayStream>(std::move(input), [user](Chunk& chunk) {
    cuda::upload(*user, {&chunk, 1});
  });
}

StreamPtr with_host_copies(StreamPtr input, const NodeSetup& node, const NodeContext& context) {
  auto download = [&node, context, user = std::shared_ptr<cuda::GpuUser>()](Chunk& chunk) mutable {
    if (!cuda::any_on_gpu(chunk)) return;
    if (!user) user = use_gpu(node, context);
    cuda::download(*user, chunk);
  };
  return std::make_unique<BulkRelayStream>(std::move(input), download);
}

StreamPtr with_values_awaited(StreamPtr input) {
  return std::make_unique<RelayStream>(std::move(input), cuda::wait_for_values);
}

Tensor stack_on_gpu(std::span<const Chunk> pieces, size_t field, const Shape& shape) {
  const auto on_gpu = [&](const Chunk& piece) {
    return std::ranges::any_of(piece.columns[field].tensors(), cuda::is_on_gpu);
  };
  if (std::ranges::none_of(pieces, on_gpu)) return {};
  std::vector<Tensor> parts;
  for (const Chunk& piece : pieces)
    std::ranges::copy(piece.columns[field].tensors(), std::back_inserter(parts));
  cuda::GpuUser user(cuda::Gpu::shared(), "batch", nullptr);
  return cuda::stack(user, parts, shape);
}

}  // namespace headrace
