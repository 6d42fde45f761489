#include "core/text.h"
#include "nodes/common.h"
#include "runtime/chain.h"

namespace headrace {
namespace {

class RepeatStream : public Chain {
 public:
  explicit RepeatStream(const Opening& opening)
      : Chain(opening.trail()),
        opening_(opening),
        passes_(opening.parameters().optional_integer("count").value_or(kEndless)) {}

 private:
  StreamPtr open_part(int64_t pass, bool after_empty) override {
    // Repeating nothing for ever would hang.
    const bool futile = after_empty && (passes_ == kEndless || opening_.node().facts.count == 0);
    if (pass == passes_ || futile) return nullptr;
    return opening_.input({opening_.pass().turn(opening_.node().id, pass)});
  }

  Opening opening_;
  int64_t passes_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.moved_by = node.id;
  facts.reshuffled_by.clear();
  if (node.parameters.need_item()) {
    facts.count.reset();
    return;
  }
  const auto passes = node.parameters.optional_integer("count");
  if (facts.count || !passes)
    facts.count = multiply_counts(facts.count.value_or(1), passes.value_or(kEndless));
  facts.summary = passes ? count_of(*passes, "pass", "passes") : "for ever";
}

}  // namespace

NodeDescriptor repeat_node() {
  return {.type = "repeat",
          .title = "Repeat",
          .family = NodeFamily::Order,
          .help = "Goes through its input again and again, with fresh shuffles and random draws each time.",
          .parameters = {input_parameter(),
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many passes.",
                          .when_absent = "for ever",
                          .minimum = 0,
                          .starter = "2"}},
          .describe = describe,
          .open = open_stream<RepeatStream>,
          .takes_gpu_elements = true};
}

}  // namespace headrace
