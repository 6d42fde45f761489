#include "recording/trace_import.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

#include "io/descriptor.h"
#include "io/file.h"
#include "profile/excerpt.h"
#include "profile/verdict.h"

namespace headrace {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

constexpr int64_t kEpochTrack = 2;
constexpr std::string_view kUnnamedReader = "(reader)";

std::string text_of(element value) { return std::string(std::string_view(value)); }

SpanKind kind_named(std::string_view name) {
  for (size_t kind = 0; kind < kSpanKinds; ++kind) {
    if (name_of(static_cast<SpanKind>(kind)) == name) return static_cast<SpanKind>(kind);
  }
  fail("it has a span of the unknown kind {}.", name.substr(0, 40));
}

// Takes a list's members in turn.
class Members {
 public:
  explicit Members(array list) : next_(list.begin()), end_(list.end()) {}

  template <typename T>
  T take() {
    if (next_ == end_) fail("a list in it is too short.");
    return T(*next_++);
  }

 private:
  array::iterator next_;
  array::iterator end_;
};

struct Track {
  std::string name;
  std::vector<Span> spans;
};

// The part that Perfetto reads too.
struct Events {
  std::map<int64_t, Track> tracks;
  std::vector<std::string> labels;  // of the nodes, in order
  std::vector<MemorySample> samples;
  std::vector<Tuning> tuning;

  void add(object event) {
    const std::string_view phase = event["ph"];
    const std::string_view name = event["name"];
    if (phase == "X") {
      add_span(event, kind_named(name));
    } else if (phase == "M" && name == "thread_name") {
      tracks[event["tid"]].name = text_of(event["args"]["name"]);
    } else if (phase == "C" && name == "bytes") {
      add_sample(event);
    } else if (phase == "C" && name == "GPU bytes" && !samples.empty()) {
      samples.back().gpu = {event["args"]["pinned"], event["args"]["device"]};
    } else if (const size_t dot = name.rfind('.'); phase == "i" && dot != std::string_view::npos) {
      tuning.push_back({double(event["ts"]) / 1e6, std::string(name.substr(0, dot)),
                        std::string(name.substr(dot + 1)), event["args"]["value"],
                        text_of(event["args"]["reason"])});
    }
  }

  void add_span(object event, SpanKind kind) {
    const double begin = event["ts"];
    const double length = event["dur"];
    const object details = event["args"];
    const auto busy = details["busy"];
    tracks[event["tid"]].spans.push_back(
        {.begin = begin / 1e6,
         .end = (begin + length) / 1e6,
         .busy = (busy.error() == simdjson::SUCCESS ? double(busy) : length) / 1e6,
         .number = details["number"],
         .merged = static_cast<uint32_t>(uint64_t(details["merged"])),
         .kind = kind});
  }

  void add_sample(object event) {
    MemorySample& sample = samples.emplace_back(MemorySample{.seconds = double(event["ts"]) / 1e6});
    for (const auto [label, bytes] : object(event["args"])) {
      if (samples.size() == 1) labels.emplace_back(label);
      sample.bytes.push_back(bytes);
    }
  }

  // A track is named "node", or "node: GPU kernels".
  Timeline take_timeline(const std::vector<NodeReport>& nodes) {
    Timeline timeline{.epochs = std::move(tracks[kEpochTrack].spans)};
    tracks.erase(kEpochTrack);
    std::map<std::string_view, int> places;
    for (const NodeReport& node : nodes) {
      const int place = static_cast<int>(timeline.lanes.size());
      places[node.info.id.empty() ? kUnnamedReader : node.info.id] = place;
      timeline.lanes.push_back({.node = place});
    }
    for (auto& [number, track] : tracks) {
      const size_t colon = places.contains(track.name) ? std::string::npos : track.name.rfind(": ");
      const auto place = places.find(std::string_view(track.name).substr(0, colon));
      if (place == places.end()) fail("its track {} is of no node.", number);
      Lane& lane =
          colon == std::string::npos
              ? timeline.lanes[place->second]
              : timeline.lanes.emplace_back(Lane{.node = place->second, .gpu = track.name.substr(colon + 2)});
      lane.rows.push_back(std::move(track.spans));
    }
    return timeline;
  }
};

void read_own_part(object own, Excerpt& excerpt) {
  excerpt.report = decode_report(simdjson::minify(own["report"].value()));
  for (const array spans : array(own["threads"])) {
    ThreadLane& thread = excerpt.threads.emplace_back();
    for (const array numbers : spans) {
      Members span(numbers);
      thread.spans.push_back({span.take<double>(), span.take<double>(), span.take<double>(),
                              span.take<int64_t>(), static_cast<uint32_t>(span.take<uint64_t>()),
                              kind_named(span.take<std::string_view>()),
                              static_cast<uint16_t>(span.take<uint64_t>())});
    }
  }
  for (const array numbers : array(own["samples"])) {
    Members members(numbers);
    MemorySample& sample = excerpt.samples.emplace_back();
    sample.seconds = members.take<double>();
    sample.resident = members.take<int64_t>();
    sample.gpu = {members.take<int64_t>(), members.take<int64_t>()};
    for (const int64_t bytes : members.take<array>()) sample.bytes.push_back(bytes);
    for (const array node : members.take<array>()) {
      Members flow(node);
      sample.flow.push_back({flow.take<int64_t>(), {flow.take<int64_t>(), flow.take<int64_t>()}});
    }
  }
  for (const array of_node : array(own["visits"])) {
    std::vector<Visit>& visits = excerpt.visits.emplace_back();
    for (const array numbers : of_node) {
      Members visit(numbers);
      visits.push_back({visit.take<double>(), visit.take<double>(), visit.take<int64_t>(),
                        visit.take<int64_t>(), visit.take<int64_t>(),
                        static_cast<uint32_t>(visit.take<uint64_t>()),
                        visit.take<bool>() ? Visit::Kind::Call : Visit::Kind::Delivery});
    }
  }
}

// For a trace that has only events, which count no elements.
void work_out_figures(Excerpt& excerpt) {
  Report& report = excerpt.report;
  for (const Lane& lane : excerpt.timeline.lanes) {
    NodeReport& node = report.nodes[lane.node];
    if (lane.gpu.empty()) node.parallelism = std::max(1, static_cast<int>(lane.rows.size()));
    for (const auto& row : lane.rows) {
      for (const Span& span : row) {
        report.seconds = std::max(report.seconds, span.end);
        double& total = lane.gpu.empty() ? node.self_seconds : node.gpu_seconds;
        (span.kind == SpanKind::Wait ? report.consumer_wait_seconds : total) += span.busy;
      }
    }
  }
  for (const Span& epoch : excerpt.timeline.epochs) report.epochs.push_back({0, epoch.end - epoch.begin});
  report.planned_epochs = report.epoch = std::ssize(report.epochs);
  for (const MemorySample& sample : excerpt.samples) {
    int64_t total = 0;
    for (size_t node = 0; node < sample.bytes.size(); ++node) {
      report.nodes[node].peak_bytes = std::max(report.nodes[node].peak_bytes, sample.bytes[node]);
      total += sample.bytes[node];
    }
    report.peak_bytes = std::max(report.peak_bytes, total);
  }
  if (report.seconds <= 0) return;
  for (NodeReport& node : report.nodes)
    node.busy_share = std::min(1.0, node.self_seconds / (report.seconds * node.parallelism));
  judge(report, 0, 1);
  report.hint.clear();
}

Recording read_trace(element root) {
  const auto version = root["otherData"]["version"].get_int64();
  if (version.error() != simdjson::SUCCESS) fail("it is not one that headrace run --trace wrote.");
  if (version.value_unsafe() > kTraceVersion)
    fail("it has format version {}, and this Headrace reads up to {}.", version.value_unsafe(),
         kTraceVersion);
  Events events;
  for (const object event : array(root["traceEvents"])) events.add(event);

  Excerpt excerpt{.finished = true};
  PipelineCopy pipeline;
  const auto own = root["headrace"];
  if (own.error() == simdjson::SUCCESS) {
    read_own_part(own, excerpt);
    pipeline = {text_of(own["pipeline"]), text_of(own["path"])};
    excerpt.timeline = events.take_timeline(excerpt.report.nodes);
  } else {
    for (const std::string& label : events.labels) {
      const bool last = &label == &events.labels.back();
      excerpt.report.nodes.push_back({{label == kUnnamedReader ? "" : label, last ? "consumer" : "", last}});
    }
    excerpt.report.tuning = std::move(events.tuning);
    excerpt.samples = std::move(events.samples);
    excerpt.timeline = events.take_timeline(excerpt.report.nodes);
    check_excerpt(excerpt, excerpt.report.nodes.size());
    work_out_figures(excerpt);
  }
  // The file's size is the limit, so nothing needs to be merged.
  return {profile_from(excerpt, size_t{1} << 44), std::move(pipeline)};
}

}  // namespace

bool looks_like_trace(const std::string& path) {
  std::array<char, 256> start{};
  try {
    ReadableFile(path).read_at(0, std::as_writable_bytes(std::span(start)));
  } catch (const Error&) {
    return false;
  }
  const std::string_view text(start.data(), start.size());
  return text.find("\"otherData\"") != std::string_view::npos ||
         text.find("\"traceEvents\"") != std::string_view::npos;
}

Recording parse_trace(std::string_view json) {
  try {
    simdjson::dom::parser parser;
    return read_trace(parser.parse(json.data(), json.size()));
  } catch (const simdjson::simdjson_error& error) {
    fail("the trace is damaged or cut short: {}", error.what());
  } catch (const Error& error) {
    fail("the trace cannot be shown: {}", error.what());
  }
}

Recording load_trace(const std::string& path) {
  return parse_trace(read_file_up_to(path, kMaxTraceBytes).view());
}

}  // namespace headrace
