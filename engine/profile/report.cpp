#include "profile/report.h"

#include <nlohmann/json.hpp>

namespace headrace {

std::string to_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  Json epochs = Json::array();
  for (const EpochReport& epoch : report.epochs) {
    epochs.push_back({{"elements", epoch.elements}, {"seconds", epoch.seconds}});
  }
  Json nodes = Json::object();
  for (const NodeReport& node : report.nodes) {
    if (node.info.id.empty()) continue;
    Json& entry = nodes[node.info.id] = {{"type", node.info.type},
                                         {"elements", node.elements},
                                         {"self_seconds", node.self_seconds},
                                         {"peak_bytes", node.peak_bytes},
                                         {"parallelism", node.parallelism},
                                         {"skipped", node.skipped}};
    if (node.traces) {
      entry["traces"] = *node.traces;
      entry["trace_seconds"] = node.trace_seconds;
    }
    if (node.gpu_seconds > 0) entry["gpu_seconds"] = node.gpu_seconds;
    for (const SlowCall& call : node.slowest)
      entry["slowest"].push_back({{"seconds", call.end - call.begin}, {"origins", call.origins}});
    if (!node.tuned.empty()) entry["tuned"] = node.tuned;
  }
  Json skipped = Json::array();
  for (const Problem& problem : report.skipped) {
    skipped.push_back({{"node", problem.node}, {"message", problem.message}});
  }
  Json tuning = Json::array();
  for (const Tuning& change : report.tuning) {
    tuning.push_back({{"seconds", change.seconds},
                      {"node", change.node},
                      {"setting", change.setting},
                      {"value", change.value},
                      {"reason", change.reason}});
  }
  Json document{{"version", 1},
                {"elements", report.elements},
                {"seconds", report.seconds},
                {"first_element_seconds", report.first_element_seconds},
                {"consumer_wait_seconds", report.consumer_wait_seconds},
                {"epochs", epochs},
                {"peak_bytes", report.peak_bytes},
                {"counted_peak_bytes", report.counted_peak_bytes},
                {"bottleneck", report.bottleneck},
                {"verdict", report.verdict},
                {"counters", report.counters},
                {"nodes", nodes},
                {"skipped_examples", skipped},
                {"tuning", tuning}};
  if (!report.decoders.empty()) document["decoders"] = report.decoders;
  if (!report.gpu.empty()) {
    document["gpu"] = {{"name", report.gpu},
                       {"peak_pinned_bytes", report.peak_pinned_bytes},
                       {"peak_device_bytes", report.peak_device_bytes}};
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace headrace
