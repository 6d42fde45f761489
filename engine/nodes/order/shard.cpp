#include "nodes/order/shard.h"

#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/even_steps.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"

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

StreamPtr open_shard(const StreamContext& context) {
  const ShardSpec spec(context);
  const ShardMode way = mode_of(context.node(), spec);
  if (way == ShardMode::InTurn) return share_in_turn(context);
  if (way == ShardMode::Stretches) return share_as_stretch(context);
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
