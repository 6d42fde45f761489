#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/group/joining.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

constexpr int64_t kEnded = -1;

std::vector<double> weights_of(const NodeSetup& node, const Parameters& parameters) {
  if (!parameters.has("weights")) return std::vector(node.inputs.size(), 1.0);
  std::vector<double> weights = parameters.numbers("weights");
  if (weights.size() != node.inputs.size()) {
    fail_parameter("weights", fmt::format("it has {} for {}. Give one for each.",
                                          count_of(std::ssize(weights), "weight"),
                                          count_of(std::ssize(node.inputs), "input")));
  }
  if (*std::max_element(weights.begin(), weights.end()) == 0)
    fail_parameter("weights", "every weight is 0, so nothing would be read.");
  return weights;
}

// A seek point's cursor is how many elements each input has given, or kEnded.
class MixStream : public Stream {
 public:
  explicit MixStream(const StreamContext& context)
      : node_(context.node()), key_(context.key(context.pass())), seek_index_(context.seek_index()) {
    for (const double weight : weights_of(node_, context.parameters())) {
      given_.push_back(weight > 0 ? 0 : kEnded);
      inputs_.push_back({context.input(inputs_.size()), weight});
    }
    weigh();
  }

  Chunk next(int64_t most) override {
    // Once something is picked, it is returned without reading more, because reading may block or throw.
    while (picker_.size() < most && !live_.empty()) {
      const size_t index = draw();
      Input& input = inputs_[index];
      if (input.row == input.chunk.size) {
        if (!picker_.empty()) break;
        const double share = input.weight / weight_up_to_.back();
        input.chunk = joined(
            node_, input.stream->next(1 + static_cast<int64_t>(static_cast<double>(most - 1) * share)));
        input.row = 0;
        if (input.chunk.empty()) {
          given_[index] = kEnded;
          weigh();
          continue;
        }
      }
      if (!picker_.accepts(input.chunk)) break;
      picker_.add(input.chunk, input.row++);
      ++given_[index];
      ++position_;
    }
    if (seek_index_) seek_index_->mark({position_, given_});
    return picker_.take();
  }

 private:
  struct Input {
    StreamPtr stream;
    double weight;
    Chunk chunk;
    int64_t row = 0;
  };

  int64_t seek(int64_t position) override {
    const auto point = seek_index_ ? seek_index_->at_or_before(position) : std::nullopt;
    if (!point) return 0;
    given_ = point->cursor;
    weigh();
    for (const size_t index : live_) inputs_[index].stream->restrict_to(Selection::from(given_[index]));
    return position_ = point->position;
  }

  void weigh() {
    live_.clear();
    weight_up_to_.clear();
    for (size_t index = 0; index < inputs_.size(); ++index) {
      if (given_[index] == kEnded) continue;
      weight_up_to_.push_back((live_.empty() ? 0 : weight_up_to_.back()) + inputs_[index].weight);
      live_.push_back(index);
    }
  }

  // A draw that finds its input ended is made afresh among the others.
  size_t draw() const {
    const double place = static_cast<double>(key_.below(uint64_t{1} << 53, position_, live_.size())) *
                         0x1p-53 * weight_up_to_.back();
    return live_[std::upper_bound(weight_up_to_.begin(), weight_up_to_.end() - 1, place) -
                 weight_up_to_.begin()];
  }

  const NodeSetup& node_;
  RandomKey key_;
  SeekIndexPtr seek_index_;
  std::vector<Input> inputs_;
  std::vector<int64_t> given_;
  std::vector<size_t> live_;
  std::vector<double> weight_up_to_;
  int64_t position_ = 0;
  RowPicker picker_;
};

void describe_mix(const NodeSetup& node, NodeFacts& facts) {
  describe_joined(node, facts);
  facts.varied_by = facts.moved_by = facts.reshuffled_by = node.id;
  facts.class_run = 0;
  facts.count.reset();
  if (node.parameters.need_item()) return;
  const std::vector<double> weights = weights_of(node, node.parameters);
  int64_t total = 0;
  bool all_counted = true;
  for (size_t input = 0; input < weights.size(); ++input) {
    const auto count = weights[input] > 0 ? node.inputs[input]->facts.count : 0;
    all_counted = all_counted && count;
    total = add_counts(total, count.value_or(0));
  }
  if (all_counted || total == kEndless) facts.count = total;
  facts.summary = count_of(std::ssize(node.inputs), "input");
}

}  // namespace

NodeDescriptor mix_node() {
  return {.type = "mix",
          .title = "Mix",
          .help =
              "Takes each element from an input drawn at random. When one ends the others go on, so repeat "
              "them to keep the proportions.",
          .parameters = {{.name = "inputs",
                          .type = ParameterType::Inputs,
                          .help = "The nodes to draw from. They must have the same fields and types."},
                         {.name = "weights",
                          .type = ParameterType::NumberList,
                          .help = "How often each input is drawn, relative to the others.",
                          .when_absent = "equal",
                          .minimum = 0,
                          .maximum = 1e18}},
          .traits = {NodeRole::Mix, ElementFlow::ChangesCount, Failures::InOrder, Randomness::Seeded,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOnly, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_mix,
          .open = open_stream<MixStream>};
}

}  // namespace headrace
