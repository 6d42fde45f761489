#include <algorithm>

#include "core/text.h"
#include "nodes/common.h"
#include "pipeline/fingerprint.h"
#include "runtime/narrowing.h"

namespace headrace {
namespace {

// A cache counts only after a complete pass, so one upstream has to be shown the skipped elements too.
bool reads_from_a_cache(const NodeSetup& node) {
  return *node.state->get<bool>("", [&] {
    const auto nodes = upstream_of(node);
    return std::make_shared<bool>(std::any_of(
        nodes.begin(), nodes.end(), [](const NodeSetup* each) { return each->descriptor->type == "cache"; }));
  });
}

class SkipStream : public Stream {
 public:
  explicit SkipStream(const Opening& opening)
      : input_(opening.input()),
        count_(opening.parameters().integer("count")),
        must_read_(reads_from_a_cache(opening.node())) {}

  Selection narrow(const Selection& wanted) override {
    Selection shifted;
    for (const Selection::Range& range : wanted.ranges())
      shifted.add(add_counts(range.begin, count_), add_counts(range.end, count_));
    input_ = narrowed(std::move(input_), shifted);
    started_ = true;
    return wanted;
  }

  Chunk next(int64_t most) override {
    if (!std::exchange(started_, true)) {
      const Selection rest = Selection::from(count_);
      input_ = must_read_ ? discarding(std::move(input_), Selection::everything(), rest)
                          : narrowed(std::move(input_), rest);
    }
    return input_->next(most);
  }

  std::optional<int64_t> addressable_size() override {
    const auto size = input_->addressable_size();
    return size ? std::optional(std::max<int64_t>(0, *size - count_)) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<int64_t> shifted(positions.begin(), positions.end());
    for (int64_t& position : shifted) position += count_;
    return input_->fetch(shifted);
  }

 private:
  StreamPtr input_;
  int64_t count_;
  bool must_read_;
  bool started_ = false;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  if (is_reshuffled(facts)) {
    facts.warnings.push_back(
        {.message = fmt::format("{0} makes a new order each epoch, so this leaves out other elements each "
                                "time, and validation data leaks into training. Use a split node before {0}.",
                                facts.reshuffled_by),
         .code = "split-leak"});
  }
  const auto count = node.parameters.optional_integer("count");
  if (facts.count != kEndless)
    facts.count =
        count && facts.count ? std::optional(std::max<int64_t>(0, *facts.count - *count)) : std::nullopt;
  if (count) facts.summary = "all but the first " + format_count(*count);
}

}  // namespace

NodeDescriptor skip_node() {
  return {.type = "skip",
          .title = "Skip",
          .family = NodeFamily::Order,
          .help = "Leaves out the first elements of its input, where it can without making them.",
          .parameters = {input_parameter(),
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many to leave out.",
                          .minimum = 0,
                          .starter = "1"}},
          .describe = describe,
          .open = open_stream<SkipStream>,
          .takes_gpu_elements = true};
}

}  // namespace headrace
