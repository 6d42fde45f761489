#include "core/text.h"
#include "nodes/common.h"
#include "runtime/narrowing.h"

namespace headrace {
namespace {

// Over an endless input, each epoch takes the next stretch of one pass.
StreamPtr open_input(const Opening& take) {
  if (!take.node().continues()) return take.input();
  return shifted(take.input({take.pass().across_epochs()}),
                 multiply_counts(take.pass().epochs_into_stream, take.parameters().integer("count")));
}

class TakeStream : public Stream {
 public:
  explicit TakeStream(const Opening& opening)
      : count_(opening.parameters().integer("count")), left_(count_), input_(open_input(opening)) {}

  Selection narrow(const Selection& wanted) override {
    const Selection taken = wanted.within(0, count_);
    left_ = 0;
    for (const Selection::Range& range : taken.ranges()) left_ += range.end - range.begin;
    return input_->narrow(taken);
  }

  Chunk next(int64_t most) override {
    if (left_ == 0) return {};
    Chunk chunk = input_->next(std::min(most, left_));
    left_ -= chunk.size;
    return chunk;
  }

  std::optional<int64_t> addressable_size() override {
    const auto size = count_ > 0 ? input_->addressable_size() : std::nullopt;
    return size ? std::optional(std::min(*size, count_)) : std::nullopt;
  }
  Chunk fetch(std::span<const int64_t> positions) override { return input_->fetch(positions); }

 private:
  int64_t count_;
  int64_t left_;
  StreamPtr input_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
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
      .family = NodeFamily::Order,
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
      .describe = describe,
      .open = open_stream<TakeStream>,
      .takes_gpu_elements = true};
}

}  // namespace headrace
