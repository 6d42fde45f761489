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
  }
  Json skipped = Json::array();
  for (const Problem& problem : report.skipped) {
    skipped.push_back({{"node", problem.node}, {"message", problem.message}});
  }
  const Json document{{"version", 1},
                      {"elements", report.elements},
                      {"seconds", report.seconds},
                      {"first_element_seconds", report.first_element_seconds},
                      {"consumer_wait_seconds", report.consumer_wait_seconds},
                      {"epochs", epochs},
                      {"peak_bytes", report.peak_bytes},
                      {"bottleneck", report.bottleneck},
                      {"verdict", report.verdict},
                      {"counters", report.counters},
                      {"nodes", nodes},
                      {"skipped_examples", skipped}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace headrace
