#include "core/text.h"
#include "nodes/common.h"

namespace headrace {
namespace {

class TakeStream : public Stream {
 public:
  explicit TakeStream(const Opening& opening)
      : input_(opening.input()), count_(opening.parameters().integer("count")), left_(count_) {}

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
  StreamPtr input_;
  int64_t count_;
  int64_t left_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  warn_if_reshuffled(facts);
  const auto count = node.parameters.optional_integer("count");
  facts.count = count && facts.count ? std::min(count, facts.count) : std::nullopt;
  if (count) facts.summary = "the first " + format_count(*count);
}

}  // namespace

NodeDescriptor take_node() {
  return {.type = "take",
          .title = "Take",
          .family = NodeFamily::Order,
          .help = "The first elements of its input.",
          .parameters = {input_parameter(),
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many, at most.",
                          .minimum = 0,
                          .starter = "100"}},
          .describe = describe,
          .open = open_stream<TakeStream>,
          .takes_gpu_elements = true};
}

}  // namespace headrace
