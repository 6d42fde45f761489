#include "core/text.h"
#include "nodes/common/common.h"
#include "runtime/resume/restriction.h"

namespace headrace {
namespace {

// Over an endless input, each epoch takes the next stretch of one pass.
StreamPtr open_input(const StreamContext& take) {
  if (!take.node().continues()) return take.input();
  return shifted(take.input({take.pass().across_epochs()}),
                 multiply_counts(take.pass().epochs_into_stream, take.parameters().integer("count")));
}

class TakeStream : public Stream {
 public:
  explicit TakeStream(const StreamContext& context)
      : count_(context.parameters().integer("count")), left_(count_), input_(open_input(context)) {}

  Selection restrict_to(const Selection& wanted) override {
    const Selection taken = wanted.within(0, count_);
    left_ = 0;
    for (const Selection::Range& range : taken.ranges()) left_ += range.end - range.begin;
    return input_->restrict_to(taken);
  }

  Chunk next(int64_t most) override {
    if (left_ == 0) return {};
    Chunk chunk = input_->next(std::min(most, left_));
    left_ -= chunk.size;
    return chunk;
  }

  std::optional<RandomAccess> random_access() override {
    if (count_ == 0) return RandomAccess();
    auto input = input_->random_access();
    if (input) input->size = std::min(input->size, count_);
    return input;
  }

 private:
  int64_t count_;
  int64_t left_;
  StreamPtr input_;
};

void describe_take(const NodeSetup& node, NodeFacts& facts) {
  if (is_reshuffled(facts)) {
    facts.warnings.push_back(
        {.message =
             fmt::format("{0} makes a new order each epoch, so this keeps other elements each time. As a "
                         "split, it leaks validation data into training: use a split node before {0}.",
                         facts.reshuffled_by),
         .code = "changing-subset"});
  }
  if (facts.count == kEndless) {
    const bool restarts = node.parameters.has("restart") && node.parameters.boolean("restart");
    facts.continued_by = restarts ? "" : node.id;
  }
  const auto count = node.parameters.optional_integer("count");
  facts.count = count && facts.count ? std::min(count, facts.count) : std::nullopt;
  if (count) facts.summary = (node.continues() ? "the next " : "the first ") + format_count(*count);
}

}  // namespace

NodeDescriptor take_node() {
  return {
      .type = "take",
      .title = "Take",
      .help =
          "The first elements of its input. Over an endless one, each epoch goes on where the last stopped.",
      .parameters = {input_parameter(),
                     {.name = "count",
                      .type = ParameterType::Integer,
                      .help = "How many, at most.",
                      .minimum = 0,
                      .starter = "100"},
                     {.name = "restart",
                      .type = ParameterType::Boolean,
                      .help = "Start an endless input afresh each epoch.",
                      .default_value = "false"}},
      .traits = {NodeRole::Take, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                 UserCode::None, InputAccess::Kept, InputMemory::HostOrGpu, reads_no_fields, holds_one_chunk,
                 kNoFiles},
      .describe = describe_take,
      .open = open_stream<TakeStream>,
      .moves_positions = true};
}

}  // namespace headrace
