#include "stats/statistics.h"

#include "core/json_writer.h"
#include "core/text.h"

namespace headrace::stats {
namespace {

using Raw = JsonWriter::Raw;
using Real = Moments::Real;

constexpr auto kLines = JsonWriter::Layout::LinePerMember;
constexpr int kVersion = 1;
constexpr std::string_view kHeading = "headrace_stats";

// One of the field's own values, spelt as briefly as its type allows.
std::string value_text(Real number, DType dtype) {
  if (!is_float(dtype)) return std::to_string(static_cast<int64_t>(number));
  return dtype == DType::Float64 ? float_text(static_cast<double>(number))
                                 : float_text(static_cast<float>(number));
}

struct Figure {
  const char* name;
  std::string (*text)(const Moments& moments, DType dtype);

  std::string of(const Moments& moments, DType dtype) const {
    return moments.count == 0 ? "null" : text(moments, dtype);
  }
};

constexpr Figure kFigures[] = {
    {"mean", [](const Moments& of, DType) { return float_text(static_cast<double>(of.mean())); }},
    {"std", [](const Moments& of, DType) { return float_text(static_cast<double>(of.deviation())); }},
    {"min", [](const Moments& of, DType dtype) { return value_text(of.least, dtype); }},
    {"max", [](const Moments& of, DType dtype) { return value_text(of.most, dtype); }}};

void add_figures(JsonWriter& json, const Moments& moments, DType dtype) {
  for (const Figure& figure : kFigures) json.members(figure.name, Raw{figure.of(moments, dtype)});
}

void add_channels(JsonWriter& json, const FieldStatistics& field) {
  json.members("axis", field.channel_axis);
  for (const Figure& figure : kFigures) {
    const auto write = [&](const Moments& of) { json.value(Raw{figure.of(of, field.field.type.dtype)}); };
    json.members(figure.name, [&] { json.list(field.channels, write); });
  }
}

void add_vocabulary(JsonWriter& json, const FieldStatistics& field) {
  if (!field.vocabulary.unlisted.empty()) {
    for (const char* name : {"distinct", "values", "counts"}) json.members(name, Raw{"null"});
    json.members("unlisted", field.vocabulary.unlisted);
    if (const auto estimate = field.distinct_estimate()) json.members("distinct_estimate", *estimate);
    return;
  }
  using Listed = FieldStatistics::Listed;
  const std::vector<Listed> values = field.values();
  const auto value = [&](const Listed& of) {
    field.is_text() ? json.value(of.text) : json.value(Raw{value_text(of.number, field.field.type.dtype)});
  };
  json.members("distinct", values.size(), "values", [&] { json.list(values, value); });
  json.members("counts", [&] { json.list(values, [&](const Listed& of) { json.value(of.count); }); });
}

void add_field(JsonWriter& json, const FieldStatistics& field) {
  const DType dtype = field.field.type.dtype;
  json.members("type", to_string(field.field.type), "count", field.count(), "missing", field.missing());
  if (is_float(dtype)) json.members("infinite", field.overall().infinities);
  if (!field.is_text()) add_figures(json, field.overall(), dtype);
  if (field.channel_axis != 0)
    json.members("channels", [&] { json.object([&] { add_channels(json, field); }, kLines); });
  if (field.lengths.count > 0)
    json.members("length", [&] { json.object([&] { add_figures(json, field.lengths, DType::Int64); }); });
  add_vocabulary(json, field);
}

}  // namespace

std::string to_json(const Statistics& statistics) {
  JsonWriter json(JsonWriter::Style::Readable);
  const auto add_fields = [&] {
    json.members(kHeading, json.nested("version", kVersion, "elements", statistics.elements));
    for (const FieldStatistics& field : statistics.fields) {
      if (field.field.name == kHeading)
        fail("the file keeps the name {} for itself. Rename that field in a map.", kHeading);
      json.members(field.field.name, [&] { json.object([&] { add_field(json, field); }, kLines); });
    }
  };
  json.object(add_fields, kLines);
  json.end_line();
  return std::move(json.text);
}

}  // namespace headrace::stats
