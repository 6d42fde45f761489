#include "nodes/common/gpu.h"

#include <algorithm>

#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "cuda/load/compiler.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {
namespace {

struct DeviceChoice {
  bool gpu = false;
};

DeviceChoice& choice_of(const NodeSetup& node) { return *node.state->get<DeviceChoice>(); }

// Does something to each chunk on its way, and leaves order and positions alone.
class RelayStream : public Stream {
 public:
  using Action = std::function<void(Chunk&)>;

  RelayStream(StreamPtr input, Action action) : action_(std::move(action)), input_(std::move(input)) {}

  Chunk next(int64_t most) override { return relayed(input_->next(most)); }
  std::optional<RandomAccess> random_access() override {
    const auto input = input_->random_access();
    if (!input) return std::nullopt;
    return RandomAccess{input->size, [this, input](std::span<const int64_t> positions) {
                          return relayed(input->fetch(positions));
                        }};
  }
  Selection restrict_to(const Selection& wanted) override { return input_->restrict_to(wanted); }

 private:
  Chunk relayed(Chunk chunk) const {
    action_(chunk);
    return chunk;
  }

  Action action_;
  StreamPtr input_;
};

// Relays many elements at once, for an action that waits for the GPU and so is too slow to do for each.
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

void check_device(const NodeSetup& node, NodeFacts& facts) {
  const auto warn = [&](std::string_view why) {
    facts.warnings.push_back({.message = fmt::format("it runs on the CPU, as {}", why),
                              .parameter = "device",
                              .code = "cpu-fallback"});
  };
  if (!node.parameters.has("device")) return warn("a device cannot be chosen by each item.");
  const std::string& device = node.parameters.text("device");
  if (device == "cpu") return;
  try {
    const cuda::GpuInfo gpu = cuda::find_gpu();
    if (node.traits().user_code == UserCode::Function)
      cuda::Compiler::find(gpu.architecture, gpu.driver_major);
  } catch (const Error& error) {
    if (device == "auto" || node.options->explaining) return warn(error.problem.message);
    fail_parameter("device", error.problem.message + " With device: auto, the CPU stands in.");
  }
  facts.on_gpu = choice_of(node).gpu = true;
}

bool runs_on_gpu(const NodeSetup& node) { return choice_of(node).gpu; }

std::unique_ptr<cuda::GpuClient> use_gpu(const NodeSetup& node, const NodeContext& context) {
  std::shared_ptr<cuda::Gpu> gpu = node.state->get<cuda::Gpu>("", cuda::Gpu::shared);
  gpu->report_to(context.run->profile);
  return std::make_unique<cuda::GpuClient>(std::move(gpu), node.id, &context.record());
}

StreamPtr with_uploads(StreamPtr input, const NodeSetup& node, const NodeContext& context) {
  const std::shared_ptr<cuda::GpuClient> user = use_gpu(node, context);
  return std::make_unique<RelayStream>(std::move(input), [user](Chunk& chunk) {
    cuda::upload(*user, {&chunk, 1});
  });
}

StreamPtr with_host_copies(StreamPtr input, const NodeSetup& node, const NodeContext& context) {
  auto download = [&node, context, user = std::shared_ptr<cuda::GpuClient>()](Chunk& chunk) mutable {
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
  cuda::GpuClient user(cuda::Gpu::shared(), "batch", nullptr);
  return cuda::stack(user, parts, shape);
}

}  // namespace headrace
