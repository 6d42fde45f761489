#include "profile/trace_export.h"

#include <cmath>

#include "core/json_writer.h"
#include "profile/snapshot.h"

namespace headrace {
namespace {

using Fixed = JsonWriter::Fixed;

constexpr int kMemoryPoints = 5000;
constexpr auto kLines = JsonWriter::Layout::LinePerMember;

Fixed seconds(double time) { return {time, 9}; }
Fixed microseconds(double time) { return {time * 1e6, 3}; }

std::string label(const NodeInfo& node) { return node.id.empty() ? "(reader)" : node.id; }

// Writes the events of Chrome's trace format, which Perfetto reads.
class EventWriter {
 public:
  explicit EventWriter(JsonWriter& json) : json_(json) {}

  void add_all(const Profile& profile, const ProfileSnapshot& whole) {
    add("M", "process_name", "args", json_.nested("name", "Headrace"));
    add_track("epochs", whole.timeline.epochs);
    for (const Lane& lane : whole.timeline.lanes) {
      const std::string name = label(profile.nodes()[lane.node]) + (lane.gpu.empty() ? "" : ": " + lane.gpu);
      for (const auto& row : lane.rows) add_track(name, row);
    }
    for (const Tuning& change : whole.report.tuning) {
      add("i", change.node + '.' + change.setting, "s", "p", "ts", microseconds(change.seconds), "args",
          json_.nested("value", change.value, "reason", change.reason));
    }
    for (const MemorySample& sample : profile.memory(0, profile.seconds(), kMemoryPoints))
      add_memory(profile.nodes(), sample);
  }

 private:
  void add(std::string_view phase, std::string_view name, const auto&... rest) {
    json_.object_of("pid", 1, "ph", phase, "name", name, rest...);
  }

  void add_track(std::string_view name, const std::vector<Span>& spans) {
    ++track_;
    add("M", "thread_name", "tid", track_, "args", json_.nested("name", name));
    add("M", "thread_sort_index", "tid", track_, "args", json_.nested("sort_index", track_));
    for (const Span& span : spans) {
      // Both ends are cut to whole nanoseconds, so that rounding never makes neighbours overlap.
      const double begin = std::trunc(span.begin * 1e9);
      const double length = std::trunc(span.end * 1e9) - begin;
      const auto details = [&] {
        json_.members("number", span.number, "merged", span.merged);
        if (span.merged > 1) json_.members("busy", microseconds(span.busy));
      };
      add("X", name_of(span.kind), "tid", track_, "ts", Fixed{begin / 1000, 3}, "dur",
          Fixed{length / 1000, 3}, "args", [&] { json_.object(details); });
    }
  }

  void add_memory(const std::vector<NodeInfo>& nodes, const MemorySample& sample) {
    const auto series = [&] {
      for (size_t index = 0; index < nodes.size(); ++index)
        json_.members(label(nodes[index]), sample.bytes[index]);
    };
    add("C", "bytes", "ts", microseconds(sample.seconds), "args", [&] { json_.object(series); });
    if (sample.gpu.pinned + sample.gpu.device == 0) return;
    add("C", "GPU bytes", "ts", microseconds(sample.seconds), "args",
        json_.nested("pinned", sample.gpu.pinned, "device", sample.gpu.device));
  }

  JsonWriter& json_;
  int track_ = 1;  // Perfetto takes the track with the process's number for its main thread
};

// Writes what only the designer reads. Spans, samples and visits are very many, so each is a plain array.
void write_own_part(JsonWriter& json, const ProfileSnapshot& whole, const PipelineCopy& pipeline) {
  const auto span = [&](const Span& of) {
    json.array_of(seconds(of.begin), seconds(of.end), seconds(of.busy), of.number, of.merged,
                  name_of(of.kind), of.node);
  };
  const auto flow = [&](const FlowSample& of) {
    json.array_of(of.elements, of.buffer.elements, of.buffer.capacity);
  };
  const auto sample = [&](const MemorySample& of) {
    json.array_of(seconds(of.seconds), of.resident, of.gpu.pinned, of.gpu.device, of.bytes,
                  [&] { json.list(of.flow, flow); });
  };
  const auto visit = [&](const Visit& of) {
    json.array_of(seconds(of.began), seconds(of.ended), of.first, of.step, of.count, of.source,
                  of.kind == Visit::Kind::Call);
  };
  const auto thread = [&](const ThreadLane& of) { json.list(of.spans, span, kLines); };
  const auto visits = [&](const std::vector<Visit>& of_node) { json.list(of_node, visit, kLines); };
  json.members("pipeline", pipeline.text, "path", pipeline.path, "report",
               JsonWriter::Raw{encode_report(whole.report)});
  json.members("threads", [&] { json.list(whole.threads, thread, kLines); });
  json.members("samples", [&] { json.list(whole.samples, sample, kLines); });
  json.members("visits", [&] { json.list(whole.visits, visits, kLines); });
}

}  // namespace

std::string to_trace_json(const Profile& profile, const PipelineCopy& pipeline) {
  const ProfileSnapshot whole = profile.excerpt();
  JsonWriter json;
  json.object([&] {
    json.members("otherData", json.nested("version", kTraceVersion));
    json.members("traceEvents",
                 [&] { json.array([&] { EventWriter(json).add_all(profile, whole); }, kLines); });
    json.members("headrace", [&] { json.object([&] { write_own_part(json, whole, pipeline); }); });
  });
  json.end_line();
  return std::move(json.text);
}

}  // namespace headrace
