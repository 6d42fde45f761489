#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/common/gpu.h"
#include "runtime/scheduling/ordered_buffer.h"

namespace headrace {
namespace {

ReadAhead::Options options_of(const StreamContext& context) {
  if (const auto size = context.parameters().optional_integer("buffer_size")) return {.elements = *size};
  TunedParameter::Options buffer = policy::prefetch_buffer();
  // A GPU's memory is far less than the budget, and the model needs it.
  if (context.node().facts.on_gpu) buffer.most_bytes = int64_t{1} << 30;
  return {.tuned = context.tuned("buffer_size", buffer)};
}

void describe_prefetch(const NodeSetup& node, NodeFacts& facts) {
  check_device(node, facts);
  const auto size = node.parameters.optional_integer("buffer_size");
  facts.summary = size ? count_of(*size, "element") + " ahead" : "buffer: auto";
  if (runs_on_gpu(node)) facts.summary = "GPU · " + facts.summary;
}

class PrefetchStream : public Stream {
 public:
  explicit PrefetchStream(const StreamContext& context)
      : node_(context.node_context()),
        options_(options_of(context)),
        input_(context.input({context.pass(), context.group()})) {
    if (runs_on_gpu(context.node())) input_ = with_uploads(std::move(input_), context.node(), node_);
  }

  Selection restrict_to(const Selection& wanted) override { return input_->restrict_to(wanted); }

  Chunk next(int64_t most) override {
    if (!ahead_) ahead_.emplace(node_, std::move(input_), options_);
    return ahead_->next(most);
  }

 private:
  NodeContext node_;
  ReadAhead::Options options_;
  StreamPtr input_;
  std::optional<ReadAhead> ahead_;
};

model::MemoryUse prefetch_memory(const model::StageView& view) {
  // Unless the next element is mostly waited for, it is being made while the reader has this one.
  const bool makes_next = view.backlog() > 0 || view.timing.cpu_seconds > view.timing.seconds / 2;
  const double held = makes_next ? 1 + view.backlog() : 0;
  const TunedParameter::Options buffer = policy::prefetch_buffer();
  const double elements = view.stage.size != model::kAuto ? std::min(view.stage.size, held)
                                                          : std::max(std::min(view.first_value(buffer), held),
                                                                     view.room_for_chunks(buffer) / 2);
  return {.ahead = std::min(elements, view.workload.longest_pass) * view.output.bytes,
          .passing = view.output.bytes};
}

}  // namespace

NodeDescriptor prefetch_node() {
  return {.type = "prefetch",
          .title = "Prefetch",
          .help = "Makes the next elements while its reader is busy with this one.",
          .parameters =
              {input_parameter(),
               {.name = "buffer_size",
                .type = ParameterType::Integer,
                .help = "How many elements to hold. auto finds the fewest that keep its reader from waiting.",
                .default_value = "auto",
                .words = {"auto"},
                .minimum = 1,
                .maximum = 1e9,
                .decides_elements = false},
               device_parameter()},
          .traits = {NodeRole::Prefetch, ElementFlow::KeepsPositions, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOrGpu, reads_no_fields,
                     prefetch_memory, kNoFiles},
          .describe = describe_prefetch,
          .open = open_stream<PrefetchStream>};
}

}  // namespace headrace
