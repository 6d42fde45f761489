#include <algorithm>

#include "core/text.h"
#include "nodes/common.h"
#include "nodes/joining.h"
#include "runtime/chain.h"
#include "runtime/row_picker.h"

namespace headrace {
namespace {

class ConcatenateStream : public Chain {
 public:
  explicit ConcatenateStream(const Opening& opening) : Chain(opening.trail()), opening_(opening) {
    for (size_t input = 0; input < opening.node().inputs.size(); ++input)
      inputs_.push_back(opening.input(input));
  }

  Chunk next(int64_t most) override { return joined(opening_.node(), Chain::next(most)); }

  std::optional<int64_t> addressable_size() override {
    if (!opening_.node().facts.certain_signature()) return std::nullopt;
    starts_ = {0};
    for (const StreamPtr& input : inputs_) {
      const auto size = input->addressable_size();
      if (!size) return std::nullopt;
      starts_.push_back(add_counts(starts_.back(), *size));
    }
    return starts_.back();
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<std::vector<int64_t>> wanted(inputs_.size());
    std::vector<std::pair<size_t, int64_t>> places;
    for (const int64_t position : positions) {
      const size_t input = std::upper_bound(starts_.begin(), starts_.end(), position) - starts_.begin() - 1;
      places.emplace_back(input, std::ssize(wanted[input]));
      wanted[input].push_back(position - starts_[input]);
    }
    std::vector<Chunk> chunks(inputs_.size());
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (!wanted[input].empty())
        chunks[input] = joined(opening_.node(), inputs_[input]->fetch(wanted[input]));
    }
    RowPicker picker;
    for (const auto& [input, row] : places) picker.add(chunks[input], row);
    return picker.take();
  }

 private:
  StreamPtr open_part(int64_t part, bool /*after_empty*/) override {
    return part < std::ssize(inputs_) ? std::move(inputs_[part]) : nullptr;
  }

  Opening opening_;
  std::vector<StreamPtr> inputs_;
  std::vector<int64_t> starts_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  describe_joined(node, facts);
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
          .family = NodeFamily::Group,
          .help = "All of each input in turn. They must have the same fields and types.",
          .parameters = {{.name = "inputs",
                          .type = ParameterType::Inputs,
                          .help = "The nodes to read, in order."}},
          .describe = describe,
          .open = open_stream<ConcatenateStream>,
          .takes_gpu_elements = true};
}

}  // namespace headrace
