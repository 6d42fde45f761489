#include "profile/verdict.h"

#include <algorithm>

#include "core/text.h"

namespace headrace {
namespace {

constexpr double kNegligibleShare = 0.05;

// A cache after the node that has given more than it was given, and so has stood in for it.
const NodeReport* cache_that_relieves(const NodeReport& node, const Report& report) {
  std::vector<bool> follows(report.nodes.size());
  follows[&node - report.nodes.data()] = true;
  for (size_t place = 0; place < report.nodes.size(); ++place) {
    const NodeReport& reader = report.nodes[place];
    for (const int input : reader.info.inputs) {
      if (!follows[input]) continue;
      if (reader.info.role == NodeRole::Cache && reader.elements > report.nodes[input].elements)
        return &reader;
      follows[place] = true;
    }
  }
  return nullptr;
}

std::string hint_for(const NodeReport& limit, const Report& report, int threads) {
  const NodeReport& consumer = report.nodes.back();
  if (const NodeReport* cache = cache_that_relieves(limit, report)) {
    return fmt::format("That is only until {} is full, so it matters less the more epochs there are.",
                       cache->info.id);
  }
  const bool has_function = limit.info.user_code != UserCode::None &&
                            (limit.info.role != NodeRole::Source || limit.parallelism > 1);
  if (has_function && limit.parallelism == 1 && threads > 1) {
    return "Set its num_parallel_calls to auto, so that calls overlap.";
  }
  const bool reads_ahead = std::any_of(report.nodes.begin(), report.nodes.end(), [](const NodeReport& node) {
    return node.parallelism > 1 || node.info.role == NodeRole::Prefetch;
  });
  if (!reads_ahead && !consumer.info.id.empty() && consumer.busy_share > kNegligibleShare) {
    return fmt::format("Nothing overlaps. Add a prefetch before {}, so that input is made during each step.",
                       consumer.info.id);
  }
  constexpr double kCheapSeconds = 5e-6;
  if (const double each = limit.self_seconds / static_cast<double>(limit.elements); each < kCheapSeconds) {
    return fmt::format("It takes only {} an element, so there is little left to gain.", format_seconds(each));
  }
  if (has_function) return "Make the function cheaper, or cache the part of it that is not random.";
  if (limit.info.user_code == UserCode::Python)
    return "Yield only keys from it, and do the work in a python_map; or cache its output.";
  if (limit.info.role == NodeRole::Cache)
    return "Put the cache on a faster disk, or add a prefetch after it.";
  return "Read several files at once with a parallel interleave, or cache its output.";
}

}  // namespace

void judge(Report& report, double start_up_wait, int threads) {
  if (report.seconds <= 0 || report.nodes.size() < 2) return;
  const NodeReport& consumer = report.nodes.back();
  const bool only_start_up = !consumer.info.id.empty() && consumer.busy_share > kNegligibleShare &&
                             report.consumer_wait_seconds - start_up_wait < kNegligibleShare * report.seconds;
  if (only_start_up && consumer.self_seconds > 3 * report.consumer_wait_seconds) {
    report.bottleneck = consumer.info.id;
    report.verdict = fmt::format("The input keeps up: {} waits {} of the time.", consumer.info.id,
                                 format_percent(report.consumer_wait_seconds / report.seconds));
    report.hint = "A faster input could save no more than that.";
    return;
  }
  const NodeReport& limit =
      *std::max_element(report.nodes.begin(), report.nodes.end() - 1,
                        [](const NodeReport& a, const NodeReport& b) { return a.busy_share < b.busy_share; });
  report.bottleneck = limit.info.id;
  if (limit.gpu_seconds * limit.parallelism > limit.self_seconds) {
    report.verdict = fmt::format("{} limits this pipeline: the GPU works for it {} of the time.",
                                 limit.info.id, format_percent(limit.busy_share));
    report.hint = "Send less to the GPU, as uint8 where you can, or make its work there cheaper.";
    return;
  }
  report.verdict =
      fmt::format("{} limits this pipeline: it is busy {} of the time, {} at a time.", limit.info.id,
                  format_percent(limit.busy_share), count_of(limit.parallelism, "call"));
  report.hint =
      only_start_up
          ? fmt::format("It keeps up once it has started: {} waits only for each epoch's first element.",
                        consumer.info.id)
          : hint_for(limit, report, threads);
}

}  // namespace headrace
