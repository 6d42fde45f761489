#include "stats/stats_file.h"

#include "core/json_text.h"
#include "core/text.h"

namespace headrace::stats {
namespace {

using Real = Moments::Real;

constexpr int kVersion = 1;
constexpr std::string_view kHeading = "headrace_stats";

template <typename Float>
std::string float_text(Float number) {
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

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

template <typename Items, typename Text>
std::string list_text(const Items& items, Text text) {
  std::string list = "[";
  for (const auto& item : items) (list += list.size() > 1 ? ", " : "") += text(item);
  return list + ']';
}

class Members {
 public:
  void add(std::string_view name, const std::string& json) {
    members_.push_back(json_string(name) + ": " + json);
  }
  void add(std::string_view name, int64_t number) { add(name, std::to_string(number)); }
  void add_figures(const Moments& moments, DType dtype) {
    for (const Figure& figure : kFigures) add(figure.name, figure.of(moments, dtype));
  }

  std::string on_one_line() const { return '{' + join(members_, ", ") + '}'; }
  std::string on_lines(size_t indent) const {
    const std::string line = '\n' + std::string(indent, ' ');
    return '{' + line + "  " + join(members_, ',' + line + "  ") + line + '}';
  }

 private:
  std::vector<std::string> members_;
};

std::string field_text(const FieldStatistics& field) {
  const DType dtype = field.field.type.dtype;
  Members members;
  members.add("type", json_string(to_string(field.field.type)));
  members.add("count", field.count());
  members.add("missing", field.missing());
  if (is_float(dtype)) members.add("infinite", field.overall().infinities);
  if (!field.is_text()) members.add_figures(field.overall(), dtype);
  if (field.channel_axis != 0) {
    Members channels;
    channels.add("axis", field.channel_axis);
    for (const Figure& figure : kFigures)
      channels.add(figure.name,
                   list_text(field.channels, [&](const Moments& of) { return figure.of(of, dtype); }));
    members.add("channels", channels.on_lines(4));
  }
  if (field.lengths.count > 0) {
    Members lengths;
    lengths.add_figures(field.lengths, DType::Int64);
    members.add("length", lengths.on_one_line());
  }
  if (!field.vocabulary.unlisted.empty()) {
    for (const char* name : {"distinct", "values", "counts"}) members.add(name, "null");
    members.add("unlisted", json_string(field.vocabulary.unlisted));
    if (const auto estimate = field.distinct_estimate()) members.add("distinct_estimate", *estimate);
    return members.on_lines(2);
  }
  using Listed = FieldStatistics::Listed;
  const std::vector<Listed> values = field.values();
  members.add("distinct", std::ssize(values));
  members.add("values", list_text(values, [&](const Listed& value) {
                return field.is_text() ? json_string(value.text) : value_text(value.number, dtype);
              }));
  members.add("counts", list_text(values, [](const Listed& value) { return std::to_string(value.count); }));
  return members.on_lines(2);
}

}  // namespace

std::string to_json(const Statistics& statistics) {
  Members heading;
  heading.add("version", kVersion);
  heading.add("elements", statistics.elements);
  Members file;
  file.add(kHeading, heading.on_one_line());
  for (const FieldStatistics& field : statistics.fields) {
    if (field.field.name == kHeading)
      fail("the file keeps the name {} for itself. Rename that field in a map.", kHeading);
    file.add(field.field.name, field_text(field));
  }
  return file.on_lines(0) + '\n';
}

}  // namespace headrace::stats
