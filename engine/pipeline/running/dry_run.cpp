#include "pipeline/running/dry_run.h"

#include "io/access_observer.h"
#include "pipeline/upstream.h"
#include "runtime/host/machine.h"
#include "runtime/node_wrappers.h"
#include "runtime/resume/restriction.h"
#include "runtime/scheduling/control.h"
#include "runtime/streams/loading_stream.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

int threads_for(const CheckOptions& check) {
  return check.threads > 0 ? check.threads : default_threads(check.local_ranks);
}

}  // namespace

DryRun::DryRun(const NodeSetup& last, Options options)
    : options_(std::move(options)),
      unread_(headrace::unread_fields(last)),
      profile_(profiled_nodes(upstream_of(last)), false),
      run_(profile_, options_.parallel ? threads_for(*last.options) : 1, usable_memory() / 2,
           options_.in_chunks && last.options->optimize) {
  for (const NodeSetup* node : upstream_of(last)) {
    Settings changes;
    if (!options_.parallel && node->descriptor->find("num_parallel_calls") != nullptr)
      changes.emplace_back("num_parallel_calls", Value::scalar("1"));
    places_[node->id] = static_cast<int>(copies_.size());
    copies_.push_back(variant_of(*node, changes));
  }
  run_.names_samples = options_.names_samples;
  if (options_.seeks) run_.seek_indexes = &seek_indexes_;
  profile_.start(1, std::nullopt, run_.threads, 0);
  profile_.begin_epoch();
}

StreamPtr DryRun::open(const NodeSetup& node, const PassRequest& request) {
  const NodeSetup& copy = copy_of(node.effective());
  if (copy.is(NodeRole::Prefetch) || options_.left_out.contains(copy.descriptor->role()))
    return open(*copy.inputs.front(), request);
  if (request.goes_to_dataset(copy)) return open(*copy.facts.dataset, request.for_dataset(copy));
  if (request.as_positions && copy.inputs.empty()) return StreamContext(*this, copy, request).open();
  // A real cache would take a pass that was cut short for a complete one.
  if (copy.is(NodeRole::Cache)) return open(*copy.inputs.front(), {request.pass.frozen()});
  return std::make_unique<MeasuredStream>(context(copy), copy.is(NodeRole::Source), [this, &copy, request] {
    return StreamContext(*this, copy, request).open();
  });
}

bool DryRun::read(const std::function<bool(const Chunk&)>& enough, const std::stop_token& stop, int64_t epoch,
                  int64_t first, int64_t most_at_once) {
  const NodeSetup& last = copies_.back();
  StopControl control(stop);
  const WorkScope scope({&control, readers_account(), network_guard(last.options->network)});
  SkipLog skips;
  const SkipLog::Collector collector(skips);
  const StreamPtr stream =
      restricted(with_files_loaded(open(last, {Pass::of_epoch(epoch)})), Selection::from(first));
  for (;;) {
    const Chunk chunk = stream->next(most_at_once);
    skips.report_to(profile_);
    if (chunk.failed()) throw error_of(chunk, last);
    profile_.delivered(chunk.size, 0);
    if (chunk.empty() || enough(chunk)) return chunk.empty();
  }
}

NodeSetup variant_of(const NodeSetup& node, const Settings& changes) {
  auto options = std::make_shared<CheckOptions>(*node.options);
  options->log = nullptr;
  NodeSetup variant{node.id,     node.descriptor, node.parameters, std::move(options),
                    node.inputs, node.branch,     node.facts,      node.state->shared_part()};
  for (const auto& [name, value] : changes)
    variant.parameters.set(*node.descriptor->find(name), value, false);
  return variant;
}

std::optional<Problem> show_first_elements(const NodeSetup& node,
                                           const std::function<bool(const Chunk&)>& enough,
                                           const FirstElementsOptions& options) {
  constexpr int kMostFailures = 100;
  using enum NodeRole;
  std::set left_out{Shuffle, Cache, Shard, Repeat, Subset};
  if (!options.keeps_skips) left_out.insert(Skip);
  DryRun run(node, {.in_chunks = false, .left_out = std::move(left_out)});
  SkipLog::Ignorer uncounted;
  const StreamPtr stream = run.open(node, {options.pass});
  std::optional<Problem> first_failure;
  for (int failures = 0; failures < kMostFailures;) {
    const Chunk chunk = stream->next(1);
    if (chunk.failed()) {
      if (failures++ == 0) first_failure = *chunk.error;
    } else if (chunk.empty() || enough(chunk)) {
      break;
    }
  }
  return first_failure;
}

bool within_seconds(double seconds, const std::function<void()>& look) {
  const Deadline deadline(seconds, StopControl::current_token());
  StopControl control(deadline.token());
  auto work = current_work();
  work.control = &control;
  try {
    const WorkScope scope(work);
    look();
    return true;
  } catch (const Cancelled&) {
    throw_if_cancelled();
    return false;
  }
}

}  // namespace headrace
