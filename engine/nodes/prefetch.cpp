#include "core/text.h"
#include "nodes/common.h"
#include "nodes/gpu_device.h"
#include "nodes/gpu_elements.h"
#include "nodes/tuning.h"
#include "runtime/read_ahead.h"

namespace headrace {
namespace {

ReadAhead::Options options_of(const Opening& opening) {
  if (const auto size = opening.parameters().optional_integer("buffer_size")) return {.elements = *size};
  // A GPU's memory is far less than the budget, and the model needs it.
  const int64_t most_bytes = opening.node().facts.on_gpu ? int64_t{1} << 30 : kEndless;
  return {.dial = dial_of(opening, "buffer_size",
                          {.least = 1, .most_bytes = most_bytes, .quick_bytes = 4 << 20})};
}

void describe(const NodeSetup& node, NodeFacts& facts) {
  check_device(node, facts);
  const auto size = node.parameters.optional_integer("buffer_size");
  facts.summary = size ? count_of(*size, "element") + " ahead" : "buffer: auto";
  if (runs_on_gpu(node)) facts.summary = "GPU · " + facts.summary;
}

class PrefetchStream : public Stream {
 public:
  explicit PrefetchStream(const Opening& opening)
      : node_(opening.context()),
        options_(options_of(opening)),
        input_(opening.input({opening.pass(), opening.group()})) {
    if (runs_on_gpu(opening.node())) input_ = with_uploads(std::move(input_), opening.node(), node_);
  }

  Selection narrow(const Selection& wanted) override { return input_->narrow(wanted); }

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

}  // namespace

NodeDescriptor prefetch_node() {
  return {.type = "prefetch",
          .title = "Prefetch",
          .family = NodeFamily::Buffer,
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
          .describe = describe,
          .open = open_stream<PrefetchStream>,
          .takes_gpu_elements = true,
          .flow = ElementFlow::KeepsPositions};
}

}  // namespace headrace
