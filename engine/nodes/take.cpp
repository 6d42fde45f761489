#include "core/text.h"
#include "nodes/common.h"

namespace headrace {
namespace {

class TakeStream : public Stream {
 public:
  explicit TakeStream(const Opening& opening)
      : input_(opening.input()), left_(opening.parameters().integer("count")) {}

  Chunk next(int64_t most) override {
    if (left_ == 0) return {};
    Chunk chunk = input_->next(std::min(most, left_));
    left_ -= chunk.size;
    return chunk;
  }

 private:
  StreamPtr input_;
  int64_t left_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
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
          .open = open_stream<TakeStream>};
}

}  // namespace headrace
