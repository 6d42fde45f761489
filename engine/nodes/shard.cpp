#include <algorithm>

#include "core/text.h"
#include "nodes/common.h"
#include "pipeline/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "runtime/chunk_queue.h"
#include "runtime/failures.h"
#include "runtime/launcher.h"
#include "runtime/narrowing.h"
#include "runtime/row_picker.h"
#include "runtime/skip_log.h"

namespace headrace {
namespace {

enum class Evening { Off, Drop, Pad };

// Elements are dealt to the ranks in rounds.
struct Deal {
  explicit Deal(const Parameters& parameters) {
    const auto given_count = parameters.optional_integer("count");
    const auto given_index = parameters.optional_integer("index");
    const Rank launched = given_count && given_index ? Rank() : rank_from_launcher();
    count = given_count.value_or(launched.count);
    index = given_index.value_or(launched.index);
    if (!given_index && launched.count > 1) ranks_running = launched.count;
    if (index >= count) {
      fail_parameter("index", fmt::format("index is {}{}, but with a count of {}{} it runs from 0 to {}.",
                                          index, given_index ? "" : " from the launcher", count,
                                          given_count ? "" : " from the launcher", count - 1));
    }
    const std::string even = parameters.has("even") ? parameters.text("even") : given_count ? "off" : "pad";
    evening = even == "pad" ? Evening::Pad : even == "drop" ? Evening::Drop : Evening::Off;
  }

  // Whether an input of this size leaves this rank out of its last round.
  bool is_short(int64_t size) const { return size % count != 0 && index >= size % count; }
  int64_t share_of(int64_t size) const {
    const bool extra =
        evening == Evening::Pad ? size % count != 0 : evening == Evening::Off && index < size % count;
    return size / count + (extra ? 1 : 0);
  }
  int64_t in_input(int64_t position) const { return add_counts(multiply_counts(position, count), index); }

  int64_t count;
  int64_t index;
  Evening evening;
  int64_t ranks_running = 0;  // where the launcher chose the index
};

// Padding goes round to the input's start, as PyTorch's DistributedSampler does.
class ShardStream : public Stream {
 public:
  explicit ShardStream(const Opening& opening)
      : opening_(opening), deal_(opening.parameters()), input_(opening.input()) {}

  Selection narrow(const Selection& wanted) override {
    Selection rounds;
    for (const Selection::Range& range : wanted.ranges())
      rounds.add(multiply_counts(range.begin, deal_.count), multiply_counts(range.end, deal_.count));
    read_ = SelectionCursor(input_->narrow(rounds));
    return wanted;
  }

  Chunk next(int64_t most) override {
    while (ready_.empty() && input_) {
      const int64_t wanted = std::min({multiply_counts(most, deal_.count), read_.run(), kMaxChunkElements});
      if (wanted == 0) break;
      const Chunk chunk = input_->next(wanted);
      if (chunk.empty()) {
        input_.reset();
        if (deal_.evening == Evening::Pad && deal_.is_short(read_.position())) ready_.push(padding());
      } else {
        pick_from(chunk);
      }
    }
    return ready_.take(most);
  }

  std::optional<int64_t> addressable_size() override {
    size_ = input_->addressable_size();
    return size_ ? std::optional(deal_.share_of(*size_)) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<int64_t> in_input(positions.begin(), positions.end());
    for (int64_t& position : in_input) {
      position = deal_.in_input(position);
      if (position >= *size_) report_padding(*size_);
      position %= *size_;
    }
    return input_->fetch(in_input);
  }

 private:
  void pick_from(const Chunk& chunk) {
    throw_if_many_failed(chunk);
    const int64_t first = read_.position();
    read_.advance(chunk.size);
    const int64_t whole_rounds_end = (first + chunk.size) / deal_.count * deal_.count;
    if (whole_rounds_end > first) ready_.push(std::exchange(of_open_round_, {}));
    int64_t row = deal_.index - first % deal_.count;
    for (row += row < 0 ? deal_.count : 0; row < chunk.size; row += deal_.count) {
      if (deal_.evening == Evening::Drop && first + row >= whole_rounds_end) {
        of_open_round_ = chunk.slice(row, 1);
      } else {
        picker_.add(chunk, row);
      }
    }
    ready_.push(picker_.take());
  }

  Chunk padding() {
    const int64_t size = read_.position();
    report_padding(size);
    const int64_t position = deal_.in_input(size / deal_.count) % size;
    SkipLog already_counted;
    const SkipLog::Collector collector(already_counted);
    Selection one;
    one.add(position, position + 1);
    return narrowed(opening_.input(), one)->next(1);
  }

  void report_padding(int64_t size) const {
    opening_.context().run->profile.count(opening_.node().id + ".padded", 1);
    opening_.warn(fmt::format("{} cannot be shared evenly among {} ranks, so this rank repeats one.",
                              count_of(size, "element"), deal_.count));
  }

  Opening opening_;
  Deal deal_;
  StreamPtr input_;
  std::optional<int64_t> size_;
  SelectionCursor read_;
  RowPicker picker_;
  Chunk of_open_round_;  // dropped unless every rank gets one
  ChunkQueue ready_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.moved_by = node.id;
  if (node.parameters.need_item()) return facts.count.reset();
  const Deal deal(node.parameters);
  if (facts.count && facts.count != kEndless) {
    if (deal.share_of(*facts.count) == 0 && *facts.count > 0 && deal.evening != Evening::Off) {
      facts.warnings.push_back(
          {.message = fmt::format("there are only {} for {} ranks, so even: drop leaves none.",
                                  count_of(*facts.count, "element"), deal.count)});
    }
    facts.count = deal.share_of(*facts.count);
  }
  if (deal.ranks_running > 0 && deal.ranks_running < deal.count) {
    facts.warnings.push_back(
        {.message =
             fmt::format("count is {}, but only {} ranks are running, so nobody reads the other shares.",
                         deal.count, deal.ranks_running),
         .parameter = "count"});
  }
  for (const NodeSetup* earlier : upstream_of(node)) {
    if (deal.count == 1 || !gives_up_order(earlier->parameters)) continue;
    facts.warnings.push_back(
        {.message = fmt::format("{0} is not deterministic, so ranks see different orders: some elements go "
                                "to several, and some to none. Shard before {0}.",
                                earlier->id)});
  }
  facts.class_run /= deal.count;
  if (deal.count > 1 || !node.parameters.optional_integer("count")) facts.sharded_by = node.id;
  if (deal.index > 0)
    facts.shard_label = RandomKey(facts.shard_label).derive(static_cast<uint64_t>(deal.index)).bits();
  facts.launch = fmt::format("{} of {}", deal.index, deal.count);
  facts.summary = "rank " + facts.launch;
}

}  // namespace

NodeDescriptor shard_node() {
  return {
      .type = "shard",
      .title = "Shard",
      .family = NodeFamily::Order,
      .help =
          "Deals the elements out to the ranks of a training job in turn, and keeps this rank's. Put it "
          "before any costly map.",
      .parameters = {input_parameter(),
                     {.name = "count",
                      .type = ParameterType::Integer,
                      .help = "How many ranks. auto asks torchrun, Open MPI or Slurm, and is 1 without them.",
                      .default_value = "auto",
                      .words = {"auto"},
                      .minimum = 1,
                      .maximum = 1e9},
                     {.name = "index",
                      .type = ParameterType::Integer,
                      .help = "This rank, from 0.",
                      .default_value = "auto",
                      .words = {"auto"},
                      .minimum = 0},
                     {.name = "even",
                      .type = ParameterType::Choice,
                      .help = "When the last round is short: leave ranks uneven, drop that round, or pad it "
                              "from the start.",
                      .when_absent = "pad when count is auto, else off",
                      .words = {"off", "drop", "pad"}}},
      .describe = describe,
      .open = open_stream<ShardStream>};
}

}  // namespace headrace
