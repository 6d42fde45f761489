#include "profile/trace_export.h"

#include "core/json_text.h"

namespace headrace {
namespace {

constexpr int kMemoryPoints = 5000;

class TraceWriter {
 public:
  void add_track(std::string_view name, const std::vector<Span>& spans) {
    ++track_;
    add(fmt::format(R"("ph":"M","name":"thread_name","tid":{},"args":{{"name":{}}})", track_,
                    json_string(name)));
    add(fmt::format(R"("ph":"M","name":"thread_sort_index","tid":{0},"args":{{"sort_index":{0}}})", track_));
    for (const Span& span : spans) {
      // From whole nanoseconds, so that rounding never makes neighbours overlap.
      const auto begin = static_cast<int64_t>(span.begin * 1e9);
      const auto length = static_cast<int64_t>(span.end * 1e9) - begin;
      add(fmt::format(
          R"("ph":"X","name":"{}","tid":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{"number":{},"merged":{}}})",
          name_of(span.kind), track_, begin / 1000, begin % 1000, length / 1000, length % 1000, span.number,
          span.merged));
    }
  }

  void add_memory(const std::vector<NodeInfo>& nodes, const MemorySample& sample) {
    std::string series;
    for (size_t index = 0; index < nodes.size(); ++index) {
      series +=
          fmt::format("{}{}:{}", index > 0 ? "," : "", json_string(label(nodes[index])), sample.bytes[index]);
    }
    add(fmt::format(R"("ph":"C","name":"bytes","ts":{:.3f},"args":{{{}}})", sample.seconds * 1e6, series));
    if (sample.gpu.pinned + sample.gpu.device == 0) return;
    add(fmt::format(R"("ph":"C","name":"GPU bytes","ts":{:.3f},"args":{{"pinned":{},"device":{}}})",
                    sample.seconds * 1e6, sample.gpu.pinned, sample.gpu.device));
  }

  void add_tuning(const Tuning& change) {
    add(fmt::format(R"("ph":"i","s":"p","name":{},"ts":{:.3f},"args":{{"value":{},"reason":{}}})",
                    json_string(change.node + '.' + change.setting), change.seconds * 1e6, change.value,
                    json_string(change.reason)));
  }

  static std::string label(const NodeInfo& node) { return node.id.empty() ? "(reader)" : node.id; }

  std::string finish() const { return text_ + "\n]}\n"; }

 private:
  void add(std::string_view members) { text_ += fmt::format(",\n{{\"pid\":1,{}}}", members); }

  std::string text_ = R"({"otherData":{"version":1},"traceEvents":[
{"pid":1,"ph":"M","name":"process_name","args":{"name":"Headrace"}})";
  int track_ = 1;  // Perfetto takes the track with the process's number for its main thread
};

}  // namespace

std::string to_trace_json(const Profile& profile) {
  const double end = profile.seconds();
  const Timeline timeline = profile.timeline(0, end, 0);
  TraceWriter writer;
  writer.add_track("epochs", timeline.epochs);
  for (const Lane& lane : timeline.lanes) {
    const std::string node = TraceWriter::label(profile.nodes()[lane.node]);
    for (const auto& row : lane.rows)
      writer.add_track(lane.gpu.empty() ? node : fmt::format("{}: {}", node, lane.gpu), row);
  }
  const Report report = profile.report();
  for (const Tuning& change : report.tuning) writer.add_tuning(change);
  for (const MemorySample& sample : profile.memory(0, end, kMemoryPoints))
    writer.add_memory(profile.nodes(), sample);
  return writer.finish();
}

}  // namespace headrace
