#include "profile/snapshot.h"

#include <algorithm>
#include <nlohmann/json.hpp>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace headrace {

// Saved traces hold these names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Problem, message, node, parameter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BufferFill, elements, capacity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NodeInfo, id, type, is_consumer, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SlowCall, begin, end, origins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NodeReport, info, elements, self_seconds, busy_share, bytes,
                                                peak_bytes, parallelism, skipped, traces, trace_seconds,
                                                gpu_seconds, tuned, starved_share, blocked_share, buffer,
                                                mean_fill, slowest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tuning, seconds, node, setting, value, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EpochReport, elements, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Report, elements, seconds, first_element_seconds,
                                                consumer_wait_seconds, epochs, epoch, planned_epochs,
                                                planned_elements, bytes, peak_bytes, counted_peak_bytes, gpu,
                                                peak_pinned_bytes, peak_device_bytes, bottleneck, verdict,
                                                hint, counters, decoders, nodes, skipped, tuning,
                                                memory_budget, peak_resident_bytes, rank, ranks, began_at)

namespace {

constexpr size_t kMaxNodes = 10'001;
constexpr size_t kMaxRows = 100'000;
constexpr double kMaxSeconds = 1e9;
constexpr int64_t kMaxBytes = int64_t{1} << 48;
constexpr int kMaxNesting = 8;

void require(bool holds, const char* otherwise) {
  if (!holds) fail("{}.", otherwise);
}

bool is_time(double seconds) { return seconds >= 0 && seconds <= kMaxSeconds; }
bool is_size(int64_t bytes) { return bytes >= 0 && bytes <= kMaxBytes; }
bool is_share(double share) { return share >= -1e-6 && share <= 1 + 1e-6; }

void check_spans(const std::vector<Span>& spans, size_t nodes) {
  for (const Span& span : spans) {
    require(is_time(span.begin) && is_time(span.end) && is_time(span.busy) && span.begin <= span.end,
            "a span has an impossible time");
    require(static_cast<size_t>(span.kind) < kSpanKinds && span.node < nodes && span.merged > 0,
            "a span is of an unknown kind or node");
  }
}

void check_report(const Report& report, size_t nodes) {
  require(nodes > 0 && nodes <= kMaxNodes && report.nodes.size() == nodes, "its list of nodes is wrong");
  require(is_time(report.seconds) && is_time(report.consumer_wait_seconds), "its length is impossible");
  require(report.rank >= 0 && report.rank < report.ranks && is_time(report.began_at / 100),
          "its rank or its start is impossible");
  for (const EpochReport& epoch : report.epochs)
    require(is_time(epoch.seconds), "an epoch is impossibly long");
  for (const Tuning& change : report.tuning)
    require(is_time(change.seconds), "a tuning has an impossible time");
  for (const int64_t bytes :
       {report.bytes, report.peak_bytes, report.memory_budget >> 16, report.peak_resident_bytes})
    require(is_size(bytes), "a size is impossible");
  for (int index = 0; const NodeReport& node : report.nodes) {
    require(std::ranges::all_of(node.info.inputs, [&](int input) { return input >= 0 && input < index; }),
            "a node reads one that is not before it");
    require(is_share(node.busy_share) && is_share(node.starved_share) && is_share(node.blocked_share) &&
                is_share(node.mean_fill) && is_size(node.peak_bytes) && is_time(node.self_seconds / kMaxRows),
            "a node has an impossible figure");
    ++index;
  }
}

}  // namespace

void check_excerpt(const ProfileSnapshot& excerpt, size_t nodes) {
  check_report(excerpt.report, nodes);
  size_t rows = 0;
  for (const Lane& lane : excerpt.timeline.lanes) {
    rows += lane.rows.size();
    require(lane.node >= 0 && static_cast<size_t>(lane.node) < nodes, "a track is of an unknown node");
    require(rows <= kMaxRows, "it has more than 100,000 tracks");
    for (const auto& row : lane.rows) check_spans(row, nodes);
  }
  check_spans(excerpt.timeline.epochs, nodes);
  for (const ThreadLane& thread : excerpt.threads) check_spans(thread.spans, nodes);
  for (const MemorySample& sample : excerpt.samples) {
    require(is_time(sample.seconds) && sample.bytes.size() == nodes && is_size(sample.resident) &&
                std::ranges::all_of(sample.bytes, is_size) &&
                (sample.flow.empty() || sample.flow.size() == nodes),
            "a sample of memory does not fit its nodes");
  }
  require(excerpt.visits.size() <= nodes, "it follows elements through unknown nodes");
  for (const auto& visits : excerpt.visits) {
    for (const Visit& visit : visits)
      require(is_time(visit.began) && is_time(visit.ended), "an element has an impossible time");
  }
}

std::string encode_report(const Report& report) {
  return nlohmann::json(report).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Report decode_report(std::string_view json) {
  const auto limit_nesting = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    require(depth <= kMaxNesting, "its figures are nested too deeply");
    return true;
  };
  try {
    return nlohmann::json::parse(json, limit_nesting).get<Report>();
  } catch (const nlohmann::json::exception& error) {
    fail("its figures cannot be read: {}.", error.what());
  }
}

}  // namespace headrace
