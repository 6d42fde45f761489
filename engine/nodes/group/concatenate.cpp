#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/group/joining.h"
#include "runtime/resume/chained_stream.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

class ConcatenateStream : public ChainedStream {
 public:
  explicit ConcatenateStream(const StreamContext& context)
      : ChainedStream(context.seek_index()), context_(context) {
    for (size_t input = 0; input < context.node().inputs.size(); ++input)
      inputs_.push_back(context.input(input));
  }

  Chunk next(int64_t most) override { return joined(context_.node(), ChainedStream::next(most)); }

  std::optional<RandomAccess> random_access() override {
    if (!context_.node().facts.certain_signature()) return std::nullopt;
    starts_ = {0};
    parts_.clear();
    for (const StreamPtr& input : inputs_) {
      const auto part = input->random_access();
      if (!part) return std::nullopt;
      starts_.push_back(add_counts(starts_.back(), parts_.emplace_back(*part).size));
    }
    return RandomAccess{starts_.back(), std::bind_front(&ConcatenateStream::fetch, this)};
  }

 private:
  Chunk fetch(std::span<const int64_t> positions) {
    std::vector<std::vector<int64_t>> wanted(inputs_.size());
    std::vector<std::pair<size_t, int64_t>> places;
    for (const int64_t position : positions) {
      const size_t input = std::upper_bound(starts_.begin(), starts_.end(), position) - starts_.begin() - 1;
      places.emplace_back(input, std::ssize(wanted[input]));
      wanted[input].push_back(position - starts_[input]);
    }
    std::vector<Chunk> chunks(inputs_.size());
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (!wanted[input].empty()) chunks[input] = joined(context_.node(), parts_[input].fetch(wanted[input]));
    }
    RowPicker picker;
    for (const auto& [input, row] : places) picker.add(chunks[input], row);
    return picker.take();
  }

  StreamPtr open_part(int64_t part, bool /*after_empty*/) override {
    return part < std::ssize(inputs_) ? std::move(inputs_[part]) : nullptr;
  }

  StreamContext context_;
  std::vector<StreamPtr> inputs_;
  std::vector<RandomAccess> parts_;
  std::vector<int64_t> starts_;
};

void describe_concatenate(const NodeSetup& node, NodeFacts& facts) {
  describe_joined(node, facts);
  if (!facts.certain_signature()) facts.access = Access::Sequential;
  facts.count = 0;
  for (const NodeSetup* input : node.inputs) {
    const auto count = input->facts.count;
    if (count == kEndless && input != node.inputs.back())
      facts.warnings.push_back(
          {.message =
               fmt::format("{} never ends, so the inputs after it are never read. Use mix.", input->id),
           .parameter = "inputs",
           .code = "never-read"});
    if (count == kEndless || facts.count == kEndless) {
      facts.count = kEndless;
    } else {
      facts.count = count && facts.count ? std::optional(add_counts(*facts.count, *count)) : std::nullopt;
    }
  }
  facts.summary = count_of(std::ssize(node.inputs), "input");
}

}  // namespace

NodeDescriptor concatenate_node() {
  return {.type = "concatenate",
          .title = "Concatenate",
          .help = "All of each input in turn. They must have the same fields and types.",
          .parameters = {{.name = "inputs",
                          .type = ParameterType::Inputs,
                          .help = "The nodes to read, in order."}},
          .traits = {NodeRole::Concatenate, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOrGpu, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_concatenate,
          .open = open_stream<ConcatenateStream>};
}

}  // namespace headrace
