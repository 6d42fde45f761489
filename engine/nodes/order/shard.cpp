#include "nodes/order/shard.h"

#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/even_steps.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/resume/restriction.h"
#include "runtime/storage/footprint.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/row_picker.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

enum class ShardMode {
  InTurn,
  Stretches,   // of consecutive records, equal in length, which lie in few files
  WholeFiles,  // dealt in turn, however long each is
};

ShardMode mode_of(const NodeSetup& shard, const ShardSpec& spec) {
  if (!asks_for_files(shard) || spec.count == 1) return ShardMode::InTurn;
  const NodeSetup& source = shard.inputs.front()->effective();
  const SourceFacts& files = source.facts.source;
  if (files.seekable && !skips_errors(source) && source.facts.count >= spec.count)
    return ShardMode::Stretches;
  return files.record_files >= spec.count ? ShardMode::WholeFiles : ShardMode::InTurn;
}

// Checkpoints and disk caches compare it.
std::string describe_launch(const ShardSpec& spec, ShardMode way) {
  const char* how = way == ShardMode::InTurn      ? ""
                    : way == ShardMode::Stretches ? " by files"
                                                  : " by whole files";
  return fmt::format("{} of {}{}", spec.index, spec.count, how);
}

void report_padding(const StreamContext& context, const ShardSpec& spec, int64_t size) {
  context.run().profile.count(context.node().id + ".padded", 1);
  context.warn(fmt::format("{} cannot be shared evenly among {} ranks, so this rank repeats one.",
                           count_of(size, "element"), spec.count));
}

// Reads one element of the input in a second pass.
Chunk element_at(const StreamContext& context, int64_t position) {
  SkipLog::Ignorer already_counted;
  Selection one;
  one.add(position, position + 1);
  return restricted(context.input(), one)->next(1);
}

// Padding goes round to the input's start, as PyTorch's DistributedSampler does.
class ShardStream : public Stream {
 public:
  explicit ShardStream(const StreamContext& context)
      : context_(context),
        spec_(context),
        first_round_(context.resumed().first_output()),
        offset_(first_dealt(context) - first_round_ * spec_.count),
        input_(shifted(context.input(), offset_)) {}

  Selection restrict_to(const Selection& wanted) override {
    Selection rounds;
    const Selection still_to_come = wanted.within(first_round_, kEndless);
    for (const Selection::Range& range : still_to_come.ranges())
      rounds.add(multiply_counts(range.begin, spec_.count), multiply_counts(range.end, spec_.count));
    read_ = SelectionCursor(input_->restrict_to(rounds));
    return wanted;
  }

  Chunk next(int64_t most) override {
    while (ready_.empty() && input_) {
      const int64_t wanted = std::min({multiply_counts(most, spec_.count), read_.run(), kMaxChunkElements});
      if (wanted == 0) break;
      const Chunk chunk = input_->next(wanted);
      if (chunk.empty()) {
        input_.reset();
        if (read_up_to_ == read_.position()) note_input_size(context_, read_up_to_ + offset_);
        if (spec_.pads(read_.position() - first_round_ * spec_.count)) ready_.push(padding());
      } else {
        pick_from(chunk);
      }
    }
    return ready_.take(most);
  }

  std::optional<RandomAccess> random_access() override {
    const auto input = first_round_ == 0 ? input_->random_access() : std::nullopt;
    if (!input) return std::nullopt;
    return input->remapped(spec_.share_of(input->size), [this, size = input->size](int64_t position) {
      position = spec_.in_input(position);
      if (position >= size) report_padding(context_, spec_, size);
      return position % size;
    });
  }

 private:
  void pick_from(const Chunk& chunk) {
    throw_if_many_failed(chunk);
    const int64_t first = read_.position();
    read_up_to_ = first + chunk.size;
    read_.advance(chunk.size);
    const int64_t whole_rounds_end = (first + chunk.size) / spec_.count * spec_.count;
    if (whole_rounds_end > first) ready_.push(std::exchange(of_open_round_, {}));
    int64_t row = spec_.index - first % spec_.count;
    for (row += row < 0 ? spec_.count : 0; row < chunk.size; row += spec_.count) {
      if (spec_.remainder == RemainderPolicy::Drop && first + row >= whole_rounds_end) {
        of_open_round_ = compacted(chunk.slice(row, 1));
      } else {
        picker_.add(chunk, row);
      }
    }
    // A row that shared its block with other ranks' rows would keep them all in memory.
    ready_.push(spec_.count > 1 ? compacted(picker_.take()) : picker_.take());
  }

  Chunk padding() {
    const int64_t size = read_.position() + offset_;
    report_padding(context_, spec_, size);
    return element_at(context_, (spec_.in_input(read_.position() / spec_.count) + offset_) % size);
  }

  StreamContext context_;
  ShardSpec spec_;
  int64_t first_round_;  // earlier rounds were dealt to another number of ranks
  int64_t offset_;
  StreamPtr input_;
  SelectionCursor read_;
  int64_t read_up_to_ = 0;
  RowPicker picker_;
  Chunk of_open_round_;  // dropped unless every rank gets one
  ChunkQueue ready_;
};

// Padding repeats the stretch's own first element.
class StretchStream : public Stream {
 public:
  explicit StretchStream(const StreamContext& context)
      : context_(context),
        spec_(context),
        total_(*context.node().inputs.front()->facts.count),
        first_(spec_.index * (total_ / spec_.count) + std::min(spec_.index, total_ % spec_.count)),
        size_(spec_.share_of(total_)),
        own_(spec_.pads(total_) ? size_ - 1 : size_),
        input_(context.input()) {}

  Chunk next(int64_t most) override {
    if (position_ >= size_) return {};
    if (position_ == own_) {
      ++position_;
      report_padding(context_, spec_, total_);
      return element_at(context_, first_);
    }
    if (!std::exchange(started_, true)) {
      Selection rest;
      rest.add(first_ + position_, first_ + own_);
      input_ = restricted(std::move(input_), rest);
    }
    Chunk chunk = input_->next(most);
    position_ += chunk.size;
    return chunk;
  }

  std::optional<RandomAccess> random_access() override {
    const auto input = input_->random_access();
    if (!input) return std::nullopt;
    return input->remapped(size_, [this](int64_t position) {
      if (position == own_) report_padding(context_, spec_, total_);
      return first_ + position % own_;
    });
  }

 private:
  int64_t seek(int64_t position) override { return position_ = std::min(position, size_); }

  StreamContext context_;
  ShardSpec spec_;
  int64_t total_;
  int64_t first_;
  int64_t size_;
  int64_t own_;  // without padding
  StreamPtr input_;
  bool started_ = false;
  int64_t position_ = 0;
};

StreamPtr open_shard(const StreamContext& context) {
  const ShardSpec spec(context);
  const ShardMode way = mode_of(context.node(), spec);
  if (way == ShardMode::InTurn) return open_stream<ShardStream>(context);
  if (way == ShardMode::Stretches) return open_stream<StretchStream>(context);
  return context.input({.pass = context.pass(), .file_share = Rank{spec.index, spec.count}});
}

// Warns where a shard deals elements in turn, although it was asked to deal files or could have.
void warn_of_reading_everything(const NodeSetup& node, const ShardSpec& spec, NodeFacts& facts) {
  const NodeSetup& input = node.inputs.front()->effective();
  const int64_t files = input.facts.source.record_files;
  std::string message;
  if (!node.parameters.has("by")) {
    if (spec.ranks_running == 0 || files < spec.count) return;
    message = fmt::format(
        "every rank reads all {} of {}. Set by: files to give each its own, or by: elements to keep this.",
        count_of(files, "file"), input.id);
  } else if (!asks_for_files(node)) {
    return;
  } else if (files > 0) {
    message = fmt::format("{} has only {} for {} ranks, so each reads everything and keeps its share.",
                          input.id, count_of(files, "file"), spec.count);
  } else {
    const auto earlier = upstream_of(input);
    const auto source = std::ranges::find_if(
        earlier, [](const NodeSetup* each) { return each->facts.source.record_files > 1; });
    if (source == earlier.end()) return;
    message = fmt::format(
        "every rank reads all the files of {0}, unless this shard comes straight after {0}.", (*source)->id);
  }
  facts.warnings.push_back({.message = std::move(message), .parameter = "by", .code = "reads-all-files"});
}

void warn_of_too_few(const ShardSpec& spec, int64_t size, NodeFacts& facts) {
  if (size == 0 || size >= spec.count || spec.remainder == RemainderPolicy::Off) return;
  facts.warnings.push_back(
      {.message = fmt::format("there are only {} for {} ranks, so {} If they are files, shard their records "
                              "instead.",
                              count_of(size, "element"), spec.count,
                              spec.remainder == RemainderPolicy::Drop ? "even: drop leaves none."
                                                                      : "several ranks get the same one."),
       .code = "too-few-elements"});
}

void describe_shard(const NodeSetup& node, NodeFacts& facts) {
  facts.moved_by = node.id;
  if (node.parameters.need_item()) return facts.count.reset();
  ShardSpec spec(node);
  const ShardMode way = mode_of(node, spec);
  facts.uneven_shard = nullptr;
  if (even_of(node.parameters) == "steps") {
    const RemainderPolicy planned = remainder_for_steps(node);
    const bool has_remainder = way != ShardMode::WholeFiles && facts.count != kEndless;
    spec.remainder = has_remainder && spec.count > 1 ? planned : RemainderPolicy::Keep;
    if (has_remainder && planned == RemainderPolicy::Cut) facts.uneven_shard = &node;
  }
  if (way == ShardMode::InTurn && spec.count > 1) warn_of_reading_everything(node, spec, facts);
  if (way == ShardMode::WholeFiles) {
    facts.access = Access::Sequential;
    facts.count.reset();
  } else if (facts.count && facts.count != kEndless) {
    warn_of_too_few(spec, *facts.count, facts);
    facts.count = spec.share_of(*facts.count);
  }
  if (spec.ranks_running > 0 && spec.ranks_running < spec.count) {
    facts.warnings.push_back(
        {.message =
             fmt::format("count is {}, but only {} ranks are running, so nobody reads the other shares.",
                         spec.count, spec.ranks_running),
         .parameter = "count",
         .code = "never-read"});
  }
  for (const NodeSetup* earlier : upstream_of(node)) {
    if (spec.count == 1 || !gives_up_order(earlier->parameters)) continue;
    facts.warnings.push_back(
        {.message = fmt::format("{0} is not deterministic, so ranks see different orders: some elements go "
                                "to several, and some to none. Shard before {0}.",
                                earlier->id),
         .code = "unordered-shard"});
  }
  facts.class_run /= spec.count;
  if (spec.count > 1 || !node.parameters.optional_integer("count")) facts.sharded_by = node.id;
  if (way == ShardMode::WholeFiles && spec.remainder != RemainderPolicy::Off)
    warn_of_uneven_ranks(facts, "whole files, which may differ in length, are read", "by");
  if (spec.index > 0)
    facts.shard_label = RandomKey(facts.shard_label).derive(static_cast<uint64_t>(spec.index)).bits();
  facts.settled = {{"rank", describe_launch(spec, way)}, {"remainder", std::string(name_of(spec.remainder))}};
  facts.summary = "rank " + describe_launch(spec, ShardMode::InTurn);
}

}  // namespace

ShardSpec::ShardSpec(const StreamContext& shard) : ShardSpec(shard.node(), shard.parameters()) {
  remainder = shard.resumed().remainder.value_or(remainder);
}

ShardSpec::ShardSpec(const NodeSetup& shard, const Parameters& parameters) {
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
  // The check has chosen the policy, unless the parameters come from an item.
  remainder = remainder_named(!shard.facts.settled.empty() ? shard.facts.settled.back().second
                              : even == "steps"            ? "pad"
                                                           : even);
}

bool asks_for_files(const NodeSetup& node) {
  return node.is(NodeRole::Shard) && !node.parameters.need_item() && node.parameters.has("by") &&
         node.parameters.text("by") == "files";
}

std::string even_of(const Parameters& parameters) {
  if (parameters.has("even")) return parameters.text("even");
  return parameters.optional_integer("count") ? "off" : "steps";
}

bool ShardSpec::pads(int64_t size) const {
  const bool needs_one = remainder == RemainderPolicy::Keep || remainder == RemainderPolicy::Cut;
  return is_short(size) && (remainder == RemainderPolicy::Pad || (needs_one && size < count));
}

int64_t ShardSpec::share_of(int64_t size) const {
  const bool extra = pads(size) || (remainder != RemainderPolicy::Drop && index < size % count);
  return size / count + (extra ? 1 : 0);
}

bool follows_an_even_shard(const NodeSetup& node) {
  return std::ranges::any_of(upstream_of(*node.inputs.front()), [](const NodeSetup* earlier) {
    if (!earlier->is(NodeRole::Shard) || earlier->parameters.need_item()) return false;
    const ShardSpec spec(*earlier);
    return spec.count > 1 && spec.remainder != RemainderPolicy::Off;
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
          .traits = {NodeRole::Shard, ElementFlow::ChangesCount, Failures::MayBeOvertaken, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOnly, reads_no_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_shard,
          .open = open_shard,
          .moves_positions = true};
}

}  // namespace headrace
