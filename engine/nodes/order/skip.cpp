#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "pipeline/upstream.h"
#include "runtime/resume/restriction.h"

namespace headrace {
namespace {

StreamPtr open_skip(const StreamContext& context) {
  // A cache counts only after a complete pass, so one upstream has to be shown the skipped elements too.
  const auto after_a_cache = context.node().state->get<bool>("", [&] {
    return std::make_shared<bool>(std::ranges::any_of(
        upstream_of(context.node()), [](const NodeSetup* each) { return each->is(NodeRole::Cache); }));
  });
  return shifted(context.input(), context.parameters().integer("count"), *after_a_cache);
}

void describe_skip(const NodeSetup& node, NodeFacts& facts) {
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
          .help = "Leaves out the first elements of its input, where it can without making them.",
          .parameters = {input_parameter(),
                         {.name = "count",
                          .type = ParameterType::Integer,
                          .help = "How many to leave out.",
                          .minimum = 0,
                          .starter = "1"}},
          .traits = {NodeRole::Skip, ElementFlow::ChangesCount, Failures::MayBeOvertaken, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOrGpu, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_skip,
          .open = open_skip,
          .moves_positions = true};
}

}  // namespace headrace
