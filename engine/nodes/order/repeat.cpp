#include "core/text.h"
#include "nodes/common/common.h"
#include "runtime/resume/chained_stream.h"

namespace headrace {
namespace {

class RepeatStream : public ChainedStream {
 public:
  explicit RepeatStream(const StreamContext& context)
      : ChainedStream(context.seek_index()),
        context_(context),
        passes_(context.parameters().optional_integer("count").value_or(kEndless)) {}

 private:
  // Where every pass is as long, it needs no seek point.
  int64_t seek(int64_t position) override {
    const auto length =
        context_.pass().resumed ? std::nullopt : context_.node().inputs.front()->facts.certain_count();
    if (!length || length == 0) return ChainedStream::seek(position);
    const int64_t pass = std::min(position / *length, passes_);
    return start_at(pass, pass * *length, position);
  }

  StreamPtr open_part(int64_t pass, bool after_empty) override {
    // Repeating nothing for ever would hang.
    const bool futile = after_empty && (passes_ == kEndless || context_.node().facts.count == 0);
    if (pass == passes_ || futile) return nullptr;
    return context_.input({context_.pass().turn(context_.node().id, pass)});
  }

  StreamContext context_;
  int64_t passes_;
};

void describe_repeat(const NodeSetup& node, NodeFacts& facts) {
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
          .help = "Goes through its input again and again, with fresh shuffles and random draws each time.",
          .parameters = {input_parameter(),
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many passes.",
                          .when_absent = "for ever",
                          .minimum = 0,
                          .starter = "2"}},
          .traits = {NodeRole::Repeat, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOrGpu, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_repeat,
          .open = open_stream<RepeatStream>,
          .moves_positions = true};
}

}  // namespace headrace
