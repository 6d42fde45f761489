#include "core/text.h"
#include "nodes/common.h"

namespace headrace {
namespace {

class RepeatStream : public Stream {
 public:
  explicit RepeatStream(const Opening& opening)
      : opening_(opening), passes_(opening.parameters().optional_integer("count").value_or(kEndless)) {}

  Chunk next(int64_t most) override {
    for (;;) {
      const bool fresh = !input_;
      if (fresh) {
        if (pass_ == passes_) return {};
        input_ = opening_.input({opening_.pass().turn(opening_.node().id, pass_++)});
      }
      Chunk chunk = input_->next(most);
      // Repeating nothing for ever would hang.
      const bool futile = fresh && (passes_ == kEndless || opening_.node().facts.count == 0);
      if (!chunk.empty() || futile) return chunk;
      input_.reset();
    }
  }

 private:
  Opening opening_;
  int64_t passes_;
  int64_t pass_ = 0;
  StreamPtr input_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  if (node.parameters.need_item()) {
    facts.count.reset();
    return;
  }
  const auto passes = node.parameters.optional_integer("count");
  if (facts.count) facts.count = multiply_counts(*facts.count, passes.value_or(kEndless));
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
          .open = open_stream<RepeatStream>};
}

}  // namespace headrace
