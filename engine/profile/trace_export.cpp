#include "profile/trace_export.h"

#include <fmt/format.h>

#include "core/json_text.h"
#include "profile/excerpt.h"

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
          R"("ph":"X","name":"{}","tid":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{"number":{},"merged":{}{}}})",
          name_of(span.kind), track_, begin / 1000, begin % 1000, length / 1000, length % 1000, span.number,
          span.merged, span.merged > 1 ? fmt::format(R"(,"busy":{:.3f})", span.busy * 1e6) : ""));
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

  std::string finish(std::string_view own_part) {
    return std::move(text_.append("\n],\n\"headrace\":").append(own_part).append("}\n"));
  }

 private:
  void add(std::string_view members) { text_ += fmt::format(",\n{{\"pid\":1,{}}}", members); }

  std::string text_ = fmt::format(R"({{"otherData":{{"version":{}}},"traceEvents":[)", kTraceVersion) + '\n' +
                      R"({"pid":1,"ph":"M","name":"process_name","args":{"name":"Headrace"}})";
  int track_ = 1;  // Perfetto takes the track with the process's number for its main thread
};

template <typename Item, typename Write>
std::string json_list(const std::vector<Item>& items, Write write) {
  std::string text = "[";
  for (const Item& item : items) text.append(text.size() > 1 ? ",\n" : "").append(write(item));
  return text + ']';
}

// There are very many of these, so each is a plain list of numbers.
std::string thread_json(const ThreadLane& thread) {
  return json_list(thread.spans, [](const Span& span) {
    return fmt::format(R"([{:.9f},{:.9f},{:.9f},{},{},"{}",{}])", span.begin, span.end, span.busy,
                       span.number, span.merged, name_of(span.kind), span.node);
  });
}

std::string sample_json(const MemorySample& sample) {
  std::string flow;
  for (const FlowSample& node : sample.flow) {
    flow += fmt::format("{}[{},{},{}]", flow.empty() ? "" : ",", node.elements, node.buffer.elements,
                        node.buffer.capacity);
  }
  return fmt::format("[{:.9f},{},{},{},[{}],[{}]]", sample.seconds, sample.resident, sample.gpu.pinned,
                     sample.gpu.device, fmt::join(sample.bytes, ","), flow);
}

std::string visits_json(const std::vector<Visit>& visits) {
  return json_list(visits, [](const Visit& visit) {
    return fmt::format("[{:.9f},{:.9f},{},{},{},{},{}]", visit.began, visit.ended, visit.first, visit.step,
                       visit.count, visit.source, visit.kind == Visit::Kind::Call);
  });
}

}  // namespace

std::string to_trace_json(const Profile& profile, const PipelineCopy& pipeline) {
  const double end = profile.seconds();
  const Excerpt whole = profile.excerpt();
  const Timeline& timeline = whole.timeline;
  TraceWriter writer;
  writer.add_track("epochs", timeline.epochs);
  for (const Lane& lane : timeline.lanes) {
    const std::string node = TraceWriter::label(profile.nodes()[lane.node]);
    for (const auto& row : lane.rows)
      writer.add_track(lane.gpu.empty() ? node : fmt::format("{}: {}", node, lane.gpu), row);
  }
  for (const Tuning& change : whole.report.tuning) writer.add_tuning(change);
  for (const MemorySample& sample : profile.memory(0, end, kMemoryPoints))
    writer.add_memory(profile.nodes(), sample);
  return writer.finish(
      fmt::format(R"({{"pipeline":{},"path":{},"report":{},"threads":{},"samples":{},"visits":{}}})",
                  json_string(pipeline.text), json_string(pipeline.path), encode_report(whole.report),
                  json_list(whole.threads, thread_json), json_list(whole.samples, sample_json),
                  json_list(whole.visits, visits_json)));
}

}  // namespace headrace
