#include "model/timing.h"

#include <algorithm>
#include <cmath>

#include "model/flow.h"
#include "runtime/host/machine.h"

namespace headrace::model {
namespace {

// Measured, in round figures.
constexpr double kHandOverSeconds = 10e-6;   // of a chunk, from one thread to another
constexpr double kChunksAheadPerBranch = 8;  // once its buffer is tuned

// Caches are not sampled, so the model uses these typical figures.
constexpr double kCachedElementSeconds = 10e-9;
constexpr double kFreshMemoryBytesPerSecond = 2e9;
constexpr double kPageCacheBytesPerSecond = 1.5e9;
constexpr double kDiskBytesPerSecond = 0.5e9;

double first_value(const TunedParameter::Options& options, double element_bytes) {
  return static_cast<double>(options.first_value(whole_bytes(element_bytes)));
}

class TimePredictor {
 public:
  TimePredictor(const CostGraph& graph, const std::vector<Output>& outputs)
      : graph_(graph), outputs_(outputs), workloads_(graph.stages.size()) {}

  Timing time_run() {
    const Output& output = outputs_[graph_.output];
    const bool endless = output.count == kForEver;
    const double length =
        std::min(graph_.limit, endless && graph_.limit == kForEver ? output.bounded_count : output.count);
    const double epochs = endless || length <= 0 ? 1 : std::min(graph_.epochs, graph_.limit / length);
    const double wanted = length < output.count ? length : kForEver;

    Timing timing;
    for (const Stage& stage : graph_.stages) timing.seconds += stage.check_seconds;
    timing.start_up_seconds = timing.seconds;
    for (const Request& request : {Request{wanted, false, 1}, Request{wanted, true, epochs - 1}}) {
      if (request.times <= 0) continue;
      const Flow epoch = flow(graph_.output, request);
      const double count = epoch.count();
      // Each step but the last holds up the next element.
      Flow stepped = epoch;
      stepped.add_work({.wait = graph_.step_seconds});
      timing.seconds += request.times * stepped.seconds();
      timing.elements += request.times * count;
      timing.start_up_seconds += request.times * epoch.first_seconds();
      timing.cpu_seconds += request.times * epoch.cpu();
      timing.settled_cpu_seconds = epoch.cpu() / std::max(count, 1.0);
    }
    timing.stages = std::move(workloads_);
    return timing;
  }

 private:
  struct Request {
    double wanted = kForEver;  // elements; more than there are, if the pass is read to its end
    bool again = false;        // an earlier pass has filled the caches
    double times = 1;          // how many such passes the run makes

    Request for_elements(double count) const { return {count, again, times}; }
  };

  Flow flow(int place, const Request& request) {
    Flow made = make_flow(place, request);
    Workload& workload = workloads_[place];
    workload.passes += request.times;
    workload.elements += request.times * made.count();
    workload.longest_pass = std::max(workload.longest_pass, made.count());
    workload.unhindered_seconds += request.times * made.seconds();
    return made;
  }

  Flow make_flow(int place, const Request& request) {
    const Stage& stage = graph_.stages[place];
    const double count = std::min(request.wanted, outputs_[place].count);
    switch (stage.role()) {
      case NodeRole::Source:
        return source(place, request, count);
      case NodeRole::Map:
        return stage.calls == 1 ? in_turn(place, request) : parallel_map(place, request);
      case NodeRole::Prefetch:
        return prefetch(place, request);
      case NodeRole::Cache:
        return cache(place, request, count);
      case NodeRole::Repeat:
        return repeat(place, request, count);
      case NodeRole::Interleave:
        return interleave(place, request, count);
      case NodeRole::Zip:
      case NodeRole::Mix:
        return side_by_side(place, request, count);
      case NodeRole::Concatenate:
        return concatenate(place, request);
      case NodeRole::Take:
        return in_turn(place, request.for_elements(std::min(request.wanted, stage.size)));
      case NodeRole::Skip:
        // What it skips is not even made, unless a cache has to see it.
        if (!outputs_[place].has_empty_cache) return in_turn(place, request.for_elements(count));
        return regrouped(place, request.for_elements(request.wanted + stage.size), stage.size + 1, count);
      case NodeRole::Shuffle:
        return shuffle(place, request, count);
      case NodeRole::Batch: {
        Flow batches = regrouped(place, request.for_elements(request.wanted * stage.size), stage.size, count);
        batches.take_in_bursts(stage.size);
        return batches;
      }
      case NodeRole::Filter:
      case NodeRole::Subset:
      case NodeRole::Shard:
      case NodeRole::Unbatch:
      case NodeRole::Consumer:
        break;
    }
    const double needed = 1 / std::max(stage.yield, 1e-12);
    Flow kept = regrouped(place, request.for_elements(request.wanted * needed), needed, count);
    kept.ahead *= stage.yield;
    return kept;
  }

  void charge(int place, const Request& request, double elements, const Cost& each) {
    workloads_[place].own += (graph_.stages[place].opening + each * elements) * request.times;
  }

  void add_own_work(int place, const Request& request, Flow& elements) {
    const Stage& stage = graph_.stages[place];
    elements.add_work(stage.each);
    elements.delay(stage.opening);
    charge(place, request, elements.count(), stage.each);
  }

  Flow input_of(int place, const Request& request) {
    return flow(graph_.stages[place].inputs.front(), request);
  }

  Flow in_turn(int place, const Request& request) {
    Flow elements = input_of(place, request);
    add_own_work(place, request, elements);
    return elements;
  }

  Flow regrouped(int place, const Request& request, double needed, double count) {
    const bool by_output = graph_.stages[place].role() == NodeRole::Unbatch;
    const bool overlaps = graph_.stages[place].role() == NodeRole::Filter && graph_.stages[place].calls != 1;
    Flow elements = by_output  ? input_of(place, request)
                    : overlaps ? parallel_map(place, request)
                               : in_turn(place, request);
    elements.regroup(needed, count);
    if (by_output) add_own_work(place, request, elements);
    return elements;
  }

  Flow source(int place, const Request& request, double count) {
    const Stage& stage = graph_.stages[place];
    charge(place, request, count, stage.each);
    if (stage.parsers == 1) return {graph_.cores, count, stage.opening, stage.each};
    Flow elements(graph_.cores, count, stage.opening, {.wait = stage.each.wait});
    elements.add_parallel_work(
        {.cpu = stage.each.cpu}, stage.parsers,
        stage.parsers * double{policy::kBytesAheadPerParser} / std::max(stage.bytes, 1.0));
    return elements;
  }

  // The mean number of calls over a pass. Tuning raises it after the first wave of calls, and then after
  // every second one.
  double mean_tuned_calls(const Overlap& overlap, double elements) const {
    const auto room = static_cast<double>(policy::most_bytes_of_a_setting(whole_bytes(graph_.memory_budget)));
    const double most = std::clamp(room / overlap.bytes, 1.0, static_cast<double>(overlap.tuning.most));
    double calls = overlap.calls;
    double waves = 0;
    double left = elements;
    for (int at_this = 1; left > at_this * calls && calls < most; at_this = 2) {
      left -= at_this * calls;
      waves += at_this;
      calls = std::min(most, overlap.tuning.largest_step * calls);
    }
    return waves == 0 ? calls : elements / (waves + std::ceil(left / calls));
  }

  Flow parallel_map(int place, const Request& request) {
    const Overlap overlap = overlap_of(graph_, outputs_, place);
    Flow elements = flow(overlap.input, request);
    for (int fused = place; fused != overlap.input; fused = graph_.stages[fused].inputs.front())
      charge(fused, request, elements.count(), graph_.stages[fused].each);
    const bool automatic = graph_.stages[place].calls == kAuto;
    const double calls =
        automatic && overlap.waits
            ? mean_tuned_calls(overlap, elements.count() * (request.again ? graph_.epochs : request.times))
            : overlap.calls;
    elements.add_parallel_work(overlap.each + Cost{.cpu = kHandOverSeconds / overlap.job}, calls,
                               automatic ? kForEver : overlap.capacity);
    return elements;
  }

  Flow prefetch(int place, const Request& request) {
    Flow elements = input_of(place, request);
    const double capacity = graph_.stages[place].size == kAuto ? kForEver : graph_.stages[place].size;
    const double chunk =
        std::min(capacity, graph_.stages[graph_.stages[place].inputs.front()].chunk_elements);
    elements.add_work({.cpu = kHandOverSeconds / chunk});
    elements.read_ahead(capacity);
    return elements;
  }

  Flow cache(int place, const Request& request, double count) {
    const Stage& stage = graph_.stages[place];
    const Output& output = outputs_[place];
    static const auto memory = static_cast<double>(usable_memory());
    const double disk_speed =
        output.bytes * output.count < memory / 2 ? kPageCacheBytesPerSecond : kDiskBytesPerSecond;
    Cost each{.cpu = kCachedElementSeconds + (stage.on_disk ? output.bytes / disk_speed : 0)};
    // Only a pass that was read to its end is kept.
    if (stage.filled || (request.again && request.wanted > output.count)) {
      charge(place, request, count, each);
      return {graph_.cores, count, {}, each};
    }
    if (!stage.on_disk) each.cpu += output.bytes / kFreshMemoryBytesPerSecond;
    each += stage.each;
    Flow elements = input_of(place, request);
    elements.add_work(each);
    charge(place, request, count, each);
    return elements;
  }

  Flow shuffle(int place, const Request& request, double count) {
    const Stage& stage = graph_.stages[place];
    const Output& input = outputs_[stage.inputs.front()];
    // A cache fills only in a pass that is read to its end.
    const bool cached = request.again && input.random_access_again && request.wanted > input.count;
    if (input.random_access || cached) return in_turn(place, request);
    Flow elements = in_turn(place, request.for_elements(request.wanted + stage.size));
    // Once the input has ended, what is in the buffer comes at once.
    const double arriving = std::min(count, elements.count() - std::min(stage.size, elements.count()) + 1);
    elements.regroup(stage.size, arriving);
    if (count > arriving) elements.add_phase({.elements = count - arriving});
    return elements;
  }

  Flow repeat(int place, const Request& request, double count) {
    const int input = graph_.stages[place].inputs.front();
    if (count <= outputs_[input].count) return flow(input, request);
    const double passes = count / outputs_[input].count;
    const bool alike = request.again || !outputs_[input].has_empty_cache;
    Flow elements = flow(input, {kForEver, request.again, request.times * (alike ? passes : 1)});
    elements.append(alike ? Flow(elements) : flow(input, {kForEver, true, request.times * (passes - 1)}),
                    passes - 1);
    return elements;
  }

  Flow concatenate(int place, const Request& request) {
    Flow elements(graph_.cores);
    for (const int input : graph_.stages[place].inputs) {
      const double left = request.wanted - elements.count();
      if (left > 0) elements.append(flow(input, request.for_elements(left)));
    }
    add_own_work(place, request, elements);
    return elements;
  }

  Flow side_by_side(int place, const Request& request, double count) {
    const Stage& stage = graph_.stages[place];
    const bool to_the_end = request.wanted > count;
    Flow elements(graph_.cores, std::min(count, 1.0), {}, {});
    Phase rest{.elements = count - 1};
    elements.ahead = kForEver;
    for (const int input : stage.inputs) {
      const double length = outputs_[input].count;
      const double mixed = to_the_end ? length : count / static_cast<double>(stage.inputs.size());
      const double wanted = stage.role() == NodeRole::Zip ? count : mixed;
      const Flow part = flow(input, request.for_elements(to_the_end && wanted >= length ? kForEver : wanted));
      const Phase more = part.rest();
      elements.delay({.cpu = part.cpu() - more.cpu, .wait = part.first_seconds() - (part.cpu() - more.cpu)});
      rest.in_turn += more.in_turn;
      rest.behind = std::max(rest.behind, part.seconds() - part.first_seconds());
      rest.cpu += more.cpu;
      if (part.ahead > 0) elements.ahead = std::min(elements.ahead, part.ahead);
    }
    if (count > 1) elements.add_phase(rest);
    add_own_work(place, request, elements);
    return elements;
  }

  Flow interleave(int place, const Request& request, double count) {
    const Stage& stage = graph_.stages[place];
    const double length = outputs_[stage.branch].count;
    const bool to_the_end = request.wanted > count;
    const double at_once = stage.block_length >= length ? 1 : stage.size;
    const Flow items = input_of(
        place, request.for_elements(
                   to_the_end ? kForEver : std::max(at_once, std::ceil(count / std::max(length, 1.0)))));
    const double branches = items.count();
    if (branches <= 0 || count <= 0) return {graph_.cores, 0, {.wait = items.seconds()}, {}};
    const Flow one =
        flow(stage.branch, {count / branches >= length * (1 - 1e-9) ? kForEver : count / branches,
                            request.again, request.times * branches});

    const double first = items.first_seconds() + one.first_seconds();
    const double first_cpu = std::min(one.cpu() - one.rest().cpu, first);
    Flow elements(graph_.cores, std::min(count, 1.0), {first_cpu, first - first_cpu}, {});
    Phase rest{.elements = count - 1, .cpu = items.cpu() + branches * one.cpu() - first_cpu};
    const double cycle = std::min(stage.size, branches);
    double left_over = 0;
    if (stage.calls == 1) {
      rest.in_turn =
          items.rest().in_turn + branches * (one.first_seconds() + one.rest().in_turn) - one.first_seconds();
      rest.behind = std::max(items.seconds(), branches / cycle * one.seconds()) - first;
      elements.ahead = one.ahead * cycle;
    } else {
      const double tuned = kChunksAheadPerBranch * graph_.stages[stage.branch].chunk_elements;
      const double ahead =
          std::min(std::max(tuned, first_value(buffer_of(stage), outputs_[place].bytes)), one.count());
      const double calls = stage.calls == kAuto ? 2 * stage.size : stage.calls;
      const double seconds = std::max(seconds_in_waves(one, std::ceil(branches / cycle), ahead),
                                      std::ceil(branches / calls) * one.seconds());
      rest.behind = std::max(items.seconds() - first, seconds - one.first_seconds());
      elements.ahead = ahead * cycle;
      // With blocks as long as branches, those that were read beside the last one are still to be handed on.
      if (stage.block_length >= length)
        left_over = (std::fmod(branches - 1, std::min(calls, 2 * cycle))) * ahead;
    }
    rest.elements -= left_over;
    if (count > 1) elements.add_phase(rest);
    if (left_over > 0) elements.add_phase({.elements = left_over});
    add_own_work(place, request, elements);
    return elements;
  }

  // While one cycle's branches are read, the next cycle's open and read `ahead` elements.
  static double seconds_in_waves(const Flow& branch, double waves, double ahead) {
    const double whole = branch.seconds();
    const double share = branch.count() > 1 ? (branch.count() - ahead) / (branch.count() - 1) : 0;
    const double after_head = share * (whole - branch.first_seconds());
    if (after_head >= whole / 2) return whole + (waves - 1) * after_head;
    return std::ceil(waves / 2) * whole + (std::fmod(waves, 2) == 0 ? after_head : 0);
  }

  const CostGraph& graph_;
  const std::vector<Output>& outputs_;
  std::vector<Workload> workloads_;
};

}  // namespace

Timing predict_timing(const CostGraph& graph, const std::vector<Output>& outputs) {
  return TimePredictor(graph, outputs).time_run();
}

Timing predict_timing(const CostGraph& graph) { return predict_timing(graph, outputs_of(graph)); }

Overlap overlap_of(const CostGraph& graph, const std::vector<Output>& outputs, int map) {
  const Stage& stage = graph.stages[map];
  Overlap overlap{.each = stage.each, .input = stage.inputs.front()};
  double bytes = outputs[map].bytes;
  bool sleeps = stage.function.sleeps;
  for (; is_fused(graph.stages[overlap.input], stage);
       overlap.input = graph.stages[overlap.input].inputs.front()) {
    overlap.each += graph.stages[overlap.input].each;
    bytes = std::max(bytes, outputs[overlap.input].bytes);
    sleeps = sleeps || graph.stages[overlap.input].function.sleeps;
  }
  overlap.bytes = bytes = std::max({bytes, outputs[overlap.input].bytes, 1.0});
  const bool python = stage.descriptor->traits.user_code == UserCode::Python;
  overlap.waits = python ? policy::worker_waits(overlap.each.cpu, overlap.each.wait)
                         : sleeps || policy::call_waits(overlap.each.wait);
  overlap.tuning = python ? policy::python_workers(graph.cores) : policy::waiting_calls(graph.cores);
  overlap.calls = stage.calls != kAuto ? stage.calls
                  : overlap.waits      ? first_value(overlap.tuning, python ? 0 : bytes)
                                       : graph.cores;
  if (!overlap.waits) {
    const double seconds = 1e-9 * (python ? policy::kPythonJobNanoseconds : policy::kJobNanoseconds);
    overlap.job = std::floor(std::clamp<double>(
        std::min(seconds / overlap.each.total(), double{policy::kJobBytes} / bytes), 1, kMaxChunkElements));
  }
  overlap.capacity = overlap.calls * (stage.calls == kAuto && overlap.waits ? 1 : 2 * overlap.job);
  return overlap;
}

TunedParameter::Options buffer_of(const Stage& interleave) {
  return policy::branch_buffer(static_cast<int64_t>(interleave.block_length));
}

}  // namespace headrace::model
