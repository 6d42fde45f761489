#include <nlohmann/json.hpp>

#include "advisor/advisor.h"

namespace headrace {

std::string to_json(const Advice& advice, bool allow_changes) {
  using Json = nlohmann::ordered_json;
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json fixes = Json::array();
  for (const Fix& fix : advice.fixes) {
    fixes.push_back({{"kind", fix.kind},
                     {"node", fix.node},
                     {"summary", fix.summary},
                     {"predicted_speedup", fix.speedup},
                     {"predicted_seconds", fix.seconds},
                     {"predicted_peak_bytes", fix.peak_bytes},
                     {"keeps_elements", fix.keeps_elements()},
                     {"changes", text_or_null(fix.changes)},
                     {"assumes", text_or_null(fix.assumes)}});
  }
  const Fix* last = advice.last_fix(allow_changes);
  const Json document{
      {"version", 1},
      {"bottleneck", advice.bottleneck},
      {"verdict", advice.verdict},
      {"cores_to_keep_up", advice.cores_to_keep_up ? Json(*advice.cores_to_keep_up) : Json()},
      {"seconds", advice.seconds},
      {"peak_bytes", advice.peak_bytes},
      {"endless", advice.endless},
      {"fixes", fixes},
      {"predicted_speedup", advice.predicted_speedup(allow_changes)},
      {"predicted_peak_bytes", last != nullptr ? last->peak_bytes : advice.peak_bytes},
      {"shards", text_or_null(advice.shards)},
      {"notes", advice.notes},
      {"measured", {{"elements", advice.measured.elements}, {"seconds", advice.measured.seconds}}}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace headrace
