#include <nlohmann/json.hpp>

#include "core/random.h"
#include "plan/checkpoint.h"

namespace headrace {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 2;
// Raise it when any node's seek points change their meaning. Others' are ignored, which only slows resuming.
constexpr int kSeekPointsVersion = 1;
constexpr int kMaxDepth = 16;

// As text, since many readers of JSON would round 64 bits.
std::string hex(uint64_t bits) { return fmt::format("{:016x}", bits); }
uint64_t from_hex(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 16); }

Json json_of(const Tally& tally) { return hex(tally.sum) + hex(tally.weighted_sum); }
Tally tally_of(const Json& json) {
  const auto text = json.get<std::string>();
  return {from_hex(text.substr(0, text.size() / 2)), from_hex(text.substr(text.size() / 2))};
}

std::string checksum_of(const Json& document) { return hex(RandomKey().derive(document.dump()).bits()); }

Json json_of(const SavedSeekIndexes& seek_indexes) {
  Json all = Json::object();
  for (const auto& [key, saved] : seek_indexes) {
    Json& seek_index = all[hex(key)] = Json::array();
    for (const SeekPoint& point : saved.points)
      seek_index.push_back(Json::array({point.position, point.cursor}));
    if (!saved.parts.numbers.empty())
      seek_index.push_back({{"first", saved.parts.first}, {"parts", saved.parts.numbers}});
  }
  return all;
}
SavedSeekIndexes seek_indexes_of(const Json& json) {
  SavedSeekIndexes seek_indexes;
  for (const auto& [key, seek_index] : json.items()) {
    auto& [points, parts] = seek_indexes[from_hex(key)];
    for (const Json& entry : seek_index) {
      if (entry.is_object()) {
        parts = {entry.at("first"), entry.at("parts")};
      } else {
        points.push_back({entry.at(0), entry.at(1).get<std::vector<int64_t>>()});
      }
    }
  }
  return seek_indexes;
}

Json json_of(const ResumedNode& node) {
  Json json{{"legs", Json::array()}, {"spans_epochs", node.spans_epochs}};
  for (const auto& segment : node.segments)
    json["legs"].push_back(Json::array({segment.outputs, segment.inputs_each, segment.may_have_cut}));
  if (node.remainder) json["remainder"] = name_of(*node.remainder);
  return json;
}
ResumedNode resumed_node_of(const Json& json) {
  ResumedNode node{.spans_epochs = json.at("spans_epochs")};
  for (const Json& segment : json.at("legs"))
    node.segments.push_back({segment.at(0), segment.at(1), segment.at(2)});
  if (json.contains("remainder")) node.remainder = remainder_named(json["remainder"].get<std::string>());
  return node;
}

// In version 1, each epoch started an endless input afresh, so the stream that goes on is that epoch's. An
// automatic shard padded, and so does for the rest of its pass.
void migrate_from_version_1(Json& document) {
  document["streams_began"] = document.at("epoch");
  document["lasting_landmarks"] = document.at("landmarks");
  document["resumed"] = Json::object();
  for (Json& settings : document.at("pipeline")) {
    if (settings.contains("rank"))
      settings["remainder"] = settings.value("even", settings.contains("count") ? "off" : "pad");
  }
}

Checkpoint checkpoint_of(Json document) {
  if (document.at("headrace_checkpoint") == 1) migrate_from_version_1(document);
  Checkpoint checkpoint{
      .seed = from_hex(document.at("seed")),
      .progress = {document.at("epoch"), document.at("elements_in_epoch"), document.at("elements")}};
  for (const auto& [node, settings] : document.at("pipeline").items()) {
    for (const auto& [name, value] : settings.items()) checkpoint.fingerprint.push_back({node, name, value});
  }
  for (const auto& [node, data] : document.at("data").items())
    checkpoint.data.push_back({node, data.at("files"), tally_of(data.at("names")), tally_of(data.at("sizes")),
                               tally_of(data.at("times")), data.value("unasked", int64_t{0})});
  for (const Json& file : document.value("opened", Json::array()))
    checkpoint.opened.push_back({from_hex(file.at(0)), {file.at(1), file.at(2)}});
  Progress& progress = checkpoint.progress;
  progress.streams_began = document.at("streams_began");
  for (const auto& [node, json] : document.at("resumed").items())
    progress.resumed[node] = resumed_node_of(json);
  if (document.at("landmarks_version") != kSeekPointsVersion) return checkpoint;
  progress.seek_indexes = seek_indexes_of(document.at("landmarks"));
  progress.lasting_indexes = seek_indexes_of(document.at("lasting_landmarks"));
  return checkpoint;
}

}  // namespace

std::string to_json(const Checkpoint& checkpoint) {
  Json document{{"headrace_checkpoint", kVersion},
                {"epoch", checkpoint.progress.epoch},
                {"elements_in_epoch", checkpoint.progress.in_epoch},
                {"elements", checkpoint.progress.in_all},
                {"streams_began", checkpoint.progress.streams_began},
                {"resumed", Json::object()},
                {"seed", hex(checkpoint.seed)},
                {"pipeline", Json::object()},
                {"data", Json::object()},
                {"landmarks_version", kSeekPointsVersion},
                {"landmarks", json_of(checkpoint.progress.seek_indexes)},
                {"lasting_landmarks", json_of(checkpoint.progress.lasting_indexes)}};
  for (const FingerprintEntry& each : checkpoint.fingerprint)
    document["pipeline"][each.node][each.name] = each.value;
  for (const DataSummary& data : checkpoint.data) {
    document["data"][data.node] = {{"files", data.files},
                                   {"names", json_of(data.names)},
                                   {"sizes", json_of(data.sizes)},
                                   {"times", json_of(data.times)}};
    if (data.unasked > 0) document["data"][data.node]["unasked"] = data.unasked;
  }
  for (const OpenedFile& file : checkpoint.opened)
    document["opened"].push_back(Json::array({hex(file.path_hash), file.status.size, file.status.version}));
  for (const auto& [id, node] : checkpoint.progress.resumed) document["resumed"][id] = json_of(node);
  const std::string checksum = checksum_of(document);
  document["checksum"] = checksum;
  return document.dump() + '\n';
}

Checkpoint parse_checkpoint(std::string_view text) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMaxDepth) fail("it is not a Headrace checkpoint.");
    return true;
  };
  Json document = Json::parse(text, shallow, false);
  if (!document.contains("headrace_checkpoint"))
    fail("{}", text.find("headrace_checkpoint") == std::string_view::npos ? "it is not a Headrace checkpoint."
                                                                          : "it is damaged or cut short.");
  try {
    if (const int64_t version = document.at("headrace_checkpoint"); version > kVersion)
      fail("it has format version {}, and this release reads up to {}. Use a later Headrace.", version,
           kVersion);
    const std::string checksum = document.at("checksum");
    document.erase("checksum");
    if (checksum == checksum_of(document)) return checkpoint_of(std::move(document));
  } catch (const Json::exception&) {
    fail("it is damaged: a part of it is missing.");
  }
  fail("it is damaged or was edited: its checksum is wrong.");
}

}  // namespace headrace
