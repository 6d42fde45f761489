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
  // Where every pass is as long, it needs no landmark.
  int64_t seek(int64_t position) override {
    const auto length =
        opening_.pass().resumed ? std::nullopt : opening_.node().inputs.front()->facts.certain_count();
    if (!length || length == 0) return Chain::seek(position);
    const int64_t pass = std::min(position / *length, passes_);
    return start_at(pass, pass * *length, position);
  }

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
  if (!passes) facts.continued_by.clear();  // there is no second epoch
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
