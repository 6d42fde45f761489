#include <xxhash.h>

#include <nlohmann/json.hpp>
#include <set>

#include "stats/statistics.h"

namespace headrace::stats {
namespace {

using Json = nlohmann::json;
using Real = Moments::Real;

constexpr int kStateVersion = 1;

std::string first_line_for(std::string_view body) {
  return fmt::format("headrace stats state {} {:016x}\n", kStateVersion,
                     XXH3_64bits(body.data(), body.size()));
}

// JSON has only doubles, so a long double is two of them and an exponent.
Json saved(Real number) {
  int exponent = 0;
  const Real fraction = std::frexp(number, &exponent);
  const auto head = static_cast<double>(fraction);
  return {head, static_cast<double>(fraction - head), exponent};
}

Real loaded_real(const Json& json) {
  return std::ldexp(Real{json.at(0).get<double>()} + json.at(1).get<double>(), json.at(2).get<int>());
}

Json saved(const Moments& of) {
  if (of.count == 0) return {of.count, of.nans, of.infinities};
  return {of.count,       of.nans,          of.infinities,       saved(of.least),
          saved(of.most), saved(of.center), saved(of.distances), saved(of.squares)};
}

Moments loaded_moments(const Json& json) {
  Moments moments{json.at(0), json.at(1), json.at(2)};
  if (moments.count == 0) return moments;
  size_t next = 3;
  for (Real* number : {&moments.least, &moments.most, &moments.center, &moments.distances, &moments.squares})
    *number = loaded_real(json.at(next++));
  return moments;
}

Json saved(const FieldStatistics& field) {
  Json channels = Json::array();
  for (const Moments& channel : field.channels) channels.push_back(saved(channel));
  Json counts = Json::array();
  for (const auto& [key, count] : field.vocabulary.counts)
    counts.push_back({Json::binary({key.begin(), key.end()}), count});
  const auto& [dtype, shape] = field.field.type;
  return {{"name", field.field.name},
          {"dtype", name_of(dtype)},
          {"shape", std::vector(shape.begin(), shape.end())},
          {"channel_axis", field.channel_axis},
          {"channels", std::move(channels)},
          {"texts", field.texts},
          {"empty_texts", field.empty_texts},
          {"lengths", saved(field.lengths)},
          {"counts", std::move(counts)},
          {"bytes", field.vocabulary.bytes},
          {"sketch", Json::binary(field.vocabulary.sketch.ranks)},
          {"hashes", std::set(field.vocabulary.sketch.hashes.begin(), field.vocabulary.sketch.hashes.end())},
          {"unlisted", field.vocabulary.unlisted}};
}

FieldStatistics loaded_field(const Json& json) {
  FieldStatistics field{
      .field = {json.at("name"), {parse_dtype(json.at("dtype").get<std::string>()).value_or(DType::Bytes)}},
      .channel_axis = json.at("channel_axis"),
      .texts = json.at("texts"),
      .empty_texts = json.at("empty_texts"),
      .lengths = loaded_moments(json.at("lengths")),
      .vocabulary = {
          .bytes = json.at("bytes"),
          .unlisted = json.at("unlisted"),
          .sketch = {json.at("sketch").get_binary(), json.value("hashes", std::unordered_set<uint64_t>())}}};
  for (const Json& size : json.at("shape")) field.field.type.shape.push_back(size);
  for (const Json& channel : json.at("channels")) field.channels.push_back(loaded_moments(channel));
  for (const Json& entry : json.at("counts")) {
    const auto& key = entry.at(0).get_binary();
    field.vocabulary.counts.emplace(std::string(key.begin(), key.end()), entry.at(1));
  }
  return field;
}

}  // namespace

// A line with the version and a checksum, and then CBOR.
std::string save_state(const Statistics& statistics) {
  Json fields = Json::array();
  for (const FieldStatistics& field : statistics.fields) fields.push_back(saved(field));
  std::string body;
  Json::to_cbor({{"elements", statistics.elements}, {"fields", std::move(fields)}}, body);
  return first_line_for(body) + body;
}

Statistics load_state(std::string_view saved) {
  const std::string_view body = saved.substr(saved.find('\n') + 1);
  if (!saved.starts_with(first_line_for(body))) fail("it is damaged, or from a later version of Headrace.");
  const Json json = Json::from_cbor(body);
  Statistics statistics;
  statistics.elements = json.at("elements");
  for (const Json& field : json.at("fields")) statistics.fields.push_back(loaded_field(field));
  return statistics;
}

}  // namespace headrace::stats
