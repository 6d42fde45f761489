#include "nodes/shard.h"

#include <algorithm>

#include "core/text.h"
#include "nodes/common.h"
#include "nodes/even_steps.h"
#include "nodes/record_files.h"
#include "pipeline/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "runtime/chunk_queue.h"
#include "runtime/failures.h"
#include "runtime/narrowing.h"
#include "runtime/row_picker.h"
#include "runtime/skip_log.h"

namespace headrace {
namespace {

enum class Way {
  InTurn,
  Stretches,   // of consecutive records, equal in length, which lie in few files
  WholeFiles,  // dealt in turn, however long each is
};

bool asks_for_files(const NodeSetup& node) {
  return node.descriptor->type == "shard" && !node.parameters.need_item() && node.parameters.has("by") &&
         node.parameters.text("by") == "files";
}

Way way_of(const NodeSetup& shard, const Deal& deal) {
  if (!asks_for_files(shard) || deal.count == 1) return Way::InTurn;
  const NodeSetup& source = shard.inputs.front()->effective();
  const RecordFiles files = record_files(source);
  if (files.seekable && !skips_errors(source) && source.facts.count >= deal.count) return Way::Stretches;
  return files.count >= deal.count ? Way::WholeFiles : Way::InTurn;
}

// Checkpoints and disk caches compare it.
std::string describe_launch(const Deal& deal, Way way) {
  const char* how = way == Way::InTurn ? "" : way == Way::Stretches ? " by files" : " by whole files";
  return fmt::format("{} of {}{}", deal.index, deal.count, how);
}

void report_padding(const Opening& opening, const Deal& deal, int64_t size) {
  opening.context().run->profile.count(opening.node().id + ".padded", 1);
  opening.warn(fmt::format("{} cannot be shared evenly among {} ranks, so this rank repeats one.",
                           count_of(size, "element"), deal.count));
}

// From a second pass.
Chunk element_at(const Opening& opening, int64_t position) {
  SkipLog already_counted;
  const SkipLog::Collector collector(already_counted);
  Selection one;
  one.add(position, position + 1);
  return narrowed(opening.input(), one)->next(1);
}

// Padding goes round to the input's start, as PyTorch's DistributedSampler does.
class ShardStream : public Stream {
 public:
  explicit ShardStream(const Opening& opening)
      : opening_(opening),
        deal_(opening),
        first_round_(opening.resumed().first_output()),
        offset_(first_dealt(opening) - first_round_ * deal_.count),
        input_(shifted(opening.input(), offset_)) {}

  Selection narrow(const Selection& wanted) override {
    Selection rounds;
    const Selection still_to_come = wanted.within(first_round_, kEndless);
    for (const Selection::Range& range : still_to_come.ranges())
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
        if (read_up_to_ == read_.position()) note_input_size(opening_, read_up_to_ + offset_);
        if (deal_.pads(read_.position() - first_round_ * deal_.count)) ready_.push(padding());
      } else {
        pick_from(chunk);
      }
    }
    return ready_.take(most);
  }

  std::optional<int64_t> addressable_size() override {
    size_ = first_round_ == 0 ? input_->addressable_size() : std::nullopt;
    return size_ ? std::optional(deal_.share_of(*size_)) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<int64_t> in_input(positions.begin(), positions.end());
    for (int64_t& position : in_input) {
      position = deal_.in_input(position);
      if (position >= *size_) report_padding(opening_, deal_, *size_);
      position %= *size_;
    }
    return input_->fetch(in_input);
  }

 private:
  void pick_from(const Chunk& chunk) {
    throw_if_many_failed(chunk);
    const int64_t first = read_.position();
    read_up_to_ = first + chunk.size;
    read_.advance(chunk.size);
    const int64_t whole_rounds_end = (first + chunk.size) / deal_.count * deal_.count;
    if (whole_rounds_end > first) ready_.push(std::exchange(of_open_round_, {}));
    int64_t row = deal_.index - first % deal_.count;
    for (row += row < 0 ? deal_.count : 0; row < chunk.size; row += deal_.count) {
      if (deal_.remainder == Remainder::Drop && first + row >= whole_rounds_end) {
        of_open_round_ = chunk.slice(row, 1);
      } else {
        picker_.add(chunk, row);
      }
    }
    ready_.push(picker_.take());
  }

  Chunk padding() {
    const int64_t size = read_.position() + offset_;
    report_padding(opening_, deal_, size);
    return element_at(opening_, (deal_.in_input(read_.position() / deal_.count) + offset_) % size);
  }

  Opening opening_;
  Deal deal_;
  int64_t first_round_;  // those before it were dealt to another number of ranks
  int64_t offset_;
  StreamPtr input_;
  std::optional<int64_t> size_;
  SelectionCursor read_;
  int64_t read_up_to_ = 0;
  RowPicker picker_;
  Chunk of_open_round_;  // dropped unless every rank gets one
  ChunkQueue ready_;
};

// Padding repeats the stretch's own first element.
class StretchStream : public Stream {
 public:
  explicit StretchStream(const Opening& opening)
      : opening_(opening),
        deal_(opening),
        total_(*opening.node().inputs.front()->facts.count),
        first_(deal_.index * (total_ / deal_.count) + std::min(deal_.index, total_ % deal_.count)),
        size_(deal_.share_of(total_)),
        own_(deal_.pads(total_) ? size_ - 1 : size_),
        input_(opening.input()) {}

  Chunk next(int64_t most) override {
    if (position_ >= size_) return {};
    if (position_ == own_) {
      ++position_;
      report_padding(opening_, deal_, total_);
      return element_at(opening_, first_);
    }
    if (!std::exchange(started_, true)) {
      Selection rest;
      rest.add(first_ + position_, first_ + own_);
      input_ = narrowed(std::move(input_), rest);
    }
    Chunk chunk = input_->next(most);
    position_ += chunk.size;
    return chunk;
  }

  std::optional<int64_t> addressable_size() override {
    return input_->addressable_size() ? std::optional(size_) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<int64_t> in_input(positions.begin(), positions.end());
    for (int64_t& position : in_input) {
      if (position == own_) report_padding(opening_, deal_, total_);
      position = first_ + position % own_;
    }
    return input_->fetch(in_input);
  }

 private:
  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

  Opening opening_;
  Deal deal_;
  int64_t total_;
  int64_t first_;
  int64_t size_;
  int64_t own_;  // without padding
  StreamPtr input_;
  bool started_ = false;
  int64_t position_ = 0;
};

StreamPtr open_shard(const Opening& opening) {
  const Deal deal(opening);
  const Way way = way_of(opening.node(), deal);
  if (way == Way::InTurn) return open_stream<ShardStream>(opening);
  if (way == Way::Stretches) return open_stream<StretchStream>(opening);
  return open_share_of_files(opening, deal.index, deal.count);
}

// For a shard that deals in turn, where files were asked for or would do.
void warn_of_reading_everything(const NodeSetup& node, const Deal& deal, NodeFacts& facts) {
  const NodeSetup& input = node.inputs.front()->effective();
  const int64_t files = record_files(input).count;
  std::string message;
  if (!node.parameters.has("by")) {
    if (deal.ranks_running == 0 || files < deal.count) return;
    message = fmt::format(
        "every rank reads all {} of {}. Set by: files to give each its own, or by: elements to keep this.",
        count_of(files, "file"), input.id);
  } else if (!asks_for_files(node)) {
    return;
  } else if (files > 0) {
    message = fmt::format("{} has only {} for {} ranks, so each reads everything and keeps its share.",
                          input.id, count_of(files, "file"), deal.count);
  } else {
    const auto earlier = upstream_of(input);
    const auto source =
        std::ranges::find_if(earlier, [](const NodeSetup* each) { return record_files(*each).count > 1; });
    if (source == earlier.end()) return;
    message = fmt::format(
        "every rank reads all the files of {0}, unless this shard comes straight after {0}.", (*source)->id);
  }
  facts.warnings.push_back({.message = std::move(message), .parameter = "by", .code = "reads-all-files"});
}

void warn_of_too_few(const Deal& deal, int64_t size, NodeFacts& facts) {
  if (size == 0 || size >= deal.count || deal.remainder == Remainder::Off) return;
  facts.warnings.push_back(
      {.message = fmt::format(
           "there are only {} for {} ranks, so {} If they are files, shard their records "
           "instead.",
           count_of(size, "element"), deal.count,
           deal.remainder == Remainder::Drop ? "even: drop leaves none." : "several ranks get the same one."),
       .code = "too-few-elements"});
}

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.moved_by = node.id;
  if (node.parameters.need_item()) return facts.count.reset();
  Deal deal(node);
  const Way way = way_of(node, deal);
  facts.uneven_shard = nullptr;
  if (even_of(node.parameters) == "steps") {
    const Remainder planned = remainder_for_steps(node);
    const bool has_remainder = way != Way::WholeFiles && facts.count != kEndless;
    deal.remainder = has_remainder && deal.count > 1 ? planned : Remainder::Keep;
    if (has_remainder && planned == Remainder::Cut) facts.uneven_shard = &node;
  }
  if (way == Way::InTurn && deal.count > 1) warn_of_reading_everything(node, deal, facts);
  if (way == Way::WholeFiles) {
    facts.count.reset();
  } else if (facts.count && facts.count != kEndless) {
    warn_of_too_few(deal, *facts.count, facts);
    facts.count = deal.share_of(*facts.count);
  }
  if (deal.ranks_running > 0 && deal.ranks_running < deal.count) {
    facts.warnings.push_back(
        {.message =
             fmt::format("count is {}, but only {} ranks are running, so nobody reads the other shares.",
                         deal.count, deal.ranks_running),
         .parameter = "count",
         .code = "never-read"});
  }
  for (const NodeSetup* earlier : upstream_of(node)) {
    if (deal.count == 1 || !gives_up_order(earlier->parameters)) continue;
    facts.warnings.push_back(
        {.message = fmt::format("{0} is not deterministic, so ranks see different orders: some elements go "
                                "to several, and some to none. Shard before {0}.",
                                earlier->id),
         .code = "unordered-shard"});
  }
  facts.class_run /= deal.count;
  if (deal.count > 1 || !node.parameters.optional_integer("count")) facts.sharded_by = node.id;
  if (way == Way::WholeFiles && deal.remainder != Remainder::Off)
    warn_of_uneven_ranks(facts, "whole files, which may differ in length, are read", "by");
  if (deal.index > 0)
    facts.shard_label = RandomKey(facts.shard_label).derive(static_cast<uint64_t>(deal.index)).bits();
  facts.settled = {{"rank", describe_launch(deal, way)}, {"remainder", std::string(name_of(deal.remainder))}};
  facts.summary = "rank " + describe_launch(deal, Way::InTurn);
}

}  // namespace

Deal::Deal(const Opening& shard) : Deal(shard.node(), shard.parameters()) {
  remainder = shard.resumed().remainder.value_or(remainder);
}

Deal::Deal(const NodeSetup& shard, const Parameters& parameters) {
  const auto given_count = parameters.optional_integer("count");
  const auto given_index = parameters.optional_integer("index");
  const Rank launched = given_count && given_index ? Rank() : shard.options->rank();
  count = given_count.value_or(launched.count);
  index = given_index.value_or(launched.index);
  if (!given_index && launched.count > 1) ranks_running = launched.count;
  if (index >= count) {
    fail_parameter("index", fmt::format("index is {}{}, but with a count of {}{} it runs from 0 to {}.",
                                        index, given_index ? "" : " from the launcher", count,
                                        given_count ? "" : " from the launcher", count - 1));
  }
  const std::string even = even_of(parameters);
  // Where an item sets its parameters, the check has settled nothing.
  remainder = remainder_named(!shard.facts.settled.empty() ? shard.facts.settled.back().second
                              : even == "steps"            ? "pad"
                                                           : even);
}

std::string even_of(const Parameters& parameters) {
  if (parameters.has("even")) return parameters.text("even");
  return parameters.optional_integer("count") ? "off" : "steps";
}

bool Deal::pads(int64_t size) const {
  const bool needs_one = remainder == Remainder::Keep || remainder == Remainder::Cut;
  return is_short(size) && (remainder == Remainder::Pad || (needs_one && size < count));
}

int64_t Deal::share_of(int64_t size) const {
  const bool extra = pads(size) || (remainder != Remainder::Drop && index < size % count);
  return size / count + (extra ? 1 : 0);
}

bool follows_an_even_shard(const NodeSetup& node) {
  return std::ranges::any_of(upstream_of(*node.inputs.front()), [](const NodeSetup* earlier) {
    if (earlier->descriptor->type != "shard" || earlier->parameters.need_item()) return false;
    const Deal deal(*earlier);
    return deal.count > 1 && deal.remainder != Remainder::Off;
  });
}

void check_shards_line_up(const NodeSetup& zip) {
  const auto is_sharded = [](const NodeSetup* input) { return !input->facts.sharded_by.empty(); };
  if (std::ranges::count_if(zip.inputs, is_sharded) < 2) return;
  for (const NodeSetup* input : zip.inputs) {
    for (const NodeSetup* earlier : upstream_of(*input)) {
      if (!asks_for_files(*earlier)) continue;
      fail_parameter("inputs",
                     fmt::format("{} has by: files, so these inputs may not line up. Use one shard, "
                                 "after {}, or set by: elements.",
                                 earlier->id, zip.id));
    }
  }
}

NodeDescriptor shard_node() {
  return {.type = "shard",
          .title = "Shard",
          .family = NodeFamily::Order,
          .help =
              "Deals the elements out to the ranks of a training job in turn, and keeps this rank's. Put it "
              "before any costly map.",
          .parameters =
              {input_parameter(),
               {.name = "count",
                .type = ParameterType::Integer,
                .help = "How many ranks. auto asks torch.distributed or the launcher, and is 1 without them.",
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
                .help = "When the last round is short: leave ranks uneven, drop that round, pad it from the "
                        "start, or give each element once and every rank as many steps.",
                .when_absent = "steps when count is auto, else off",
                .words = {"off", "drop", "pad", "steps"}},
               {.name = "by",
                .type = ParameterType::Choice,
                .help = "Straight after a source of records, files lets each rank read only its own part "
                        "of the files.",
                .when_absent = "elements",
                .words = {"elements", "files"},
                .decides_elements = false}},  // facts.settled says what came of it
          .describe = describe,
          .open = open_shard};
}

}  // namespace headrace
