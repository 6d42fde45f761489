#include "core/text.h"
#include "nodes/common/common.h"

namespace headrace {
namespace {

void describe(const NodeSetup& node, NodeFacts& facts) {
  if (node.parameters.need_item())
    fail("a consumer is outside every interleave, so it cannot use ${{item}}.");
  const double step_ms = node.parameters.number("step_ms");
  facts.summary = count_of(node.parameters.integer("epochs"), "epoch") +
                  (step_ms > 0 ? fmt::format(" · {} ms a step", step_ms) : "");
}

}  // namespace

NodeDescriptor consumer_node() {
  return {
      .type = "consumer",
      .title = "Consumer",
      .help =
          "Stands in for the training loop: it takes an element, waits as a step would, and takes the next.",
      .parameters = {input_parameter(),
                     {.name = "step_ms",
                      .type = ParameterType::Number,
                      .help = "Milliseconds that each step takes.",
                      .default_value = "0",
                      .minimum = 0},
                     {.name = "epochs",
                      .type = ParameterType::Integer,
                      .help = "How many passes over the input.",
                      .default_value = "1",
                      .minimum = 1}},
      .traits = {NodeRole::Consumer, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                 UserCode::None, InputAccess::Lost, InputMemory::HostOrGpu, reads_all_fields, holds_one_chunk,
                 kNoFiles},
      .describe = describe};
}

}  // namespace headrace
