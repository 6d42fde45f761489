#include "recording/recording.h"

#include <simdjson.h>

#include <array>

#include "io/descriptor.h"
#include "io/file.h"
#include "profile/snapshot.h"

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

// The trace's standard events, which Perfetto also reads.
struct Events {
  std::map<int64_t, Track> tracks;

  void add(object event) {
    const std::string_view phase = event["ph"];
    const std::string_view name = event["name"];
    if (phase == "X") {
      add_span(event, kind_named(name));
    } else if (phase == "M" && name == "thread_name") {
      tracks[event["tid"]].name = text_of(event["args"]["name"]);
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

void read_own_part(object own, ProfileSnapshot& excerpt) {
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

Recording read_trace(element root) {
  const auto version = root["otherData"]["version"].get_int64();
  if (version.error() != simdjson::SUCCESS) fail("it is not one that headrace run --trace wrote.");
  if (version.value_unsafe() > kTraceVersion)
    fail("it has format version {}, and this Headrace reads up to {}.", version.value_unsafe(),
         kTraceVersion);
  Events events;
  for (const object event : array(root["traceEvents"])) events.add(event);

  ProfileSnapshot excerpt{.finished = true};
  const object own = root["headrace"];
  read_own_part(own, excerpt);
  excerpt.timeline = events.take_timeline(excerpt.report.nodes);
  // The file's size is the limit, so nothing needs to be merged.
  return {profile_from(excerpt, size_t{1} << 44), {text_of(own["pipeline"]), text_of(own["path"])}};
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
