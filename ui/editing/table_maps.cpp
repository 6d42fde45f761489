#include "ui/editing/table_maps.h"

#include "core/json_writer.h"
#include "core/text.h"
#include "nodes/detection/source_guesses.h"

namespace headrace::ui {
namespace {

constexpr size_t kMostCategories = 1000;

std::string column(const std::string& name) { return "row[" + json_string(name) + "]"; }

std::string function_returning(std::string_view name, std::string_view rest,
                               const std::vector<std::pair<std::string, std::string>>& fields) {
  std::string text = fmt::format("def {}(**row):\n    return {{\n{}", name, rest);
  for (const auto& [field, value] : fields)
    text += fmt::format("        {}: {},\n", json_string(field), value);
  return text + "    }\n";
}

}  // namespace

std::string selecting_function(const std::vector<std::string>& columns) {
  if (columns.empty()) fail("no column is chosen.");
  std::vector<std::pair<std::string, std::string>> fields;
  fields.reserve(columns.size());
  for (const std::string& name : columns) fields.emplace_back(name, column(name));
  return function_returning("select", "", fields);
}

std::string scaling_function(const stats::Statistics& statistics) {
  std::vector<std::pair<std::string, std::string>> fields;
  for (const stats::FieldStatistics& each : statistics.fields) {
    const auto& [name, type] = each.field;
    const stats::Moments moments = each.overall();
    if (each.is_text() || type.dtype == DType::Bool || type.shape.rank() > 0 || moments.count == 0 ||
        has_word("label target class y id index", lower_ascii(name)))
      continue;
    const auto deviation = static_cast<double>(moments.deviation());
    // The subtraction comes first, in full precision, for such columns as times.
    fields.emplace_back(name,
                        fmt::format("nan_to_num(float32((float64({}) - {:.10g}) / {:.6g}))", column(name),
                                    static_cast<double>(moments.mean()), deviation > 0 ? deviation : 1));
  }
  if (fields.empty()) fail("there is no column of numbers to scale.");
  return function_returning("scale", "        **row,\n", fields);
}

std::string encoding_function(const stats::Statistics& statistics) {
  std::vector<std::pair<std::string, std::string>> fields;
  for (const stats::FieldStatistics& each : statistics.fields) {
    if (!each.is_text() || each.field.type.shape.rank() > 0 || !each.vocabulary.unlisted.empty() ||
        each.vocabulary.counts.size() > kMostCategories)
      continue;
    std::vector<std::string> values;
    for (const auto& value : each.values()) values.push_back(json_string(value.text));
    if (!values.empty())
      fields.emplace_back(each.field.name, fmt::format("lookup({}, [{}], {})", column(each.field.name),
                                                       join(values, ", "), values.size()));
  }
  if (fields.empty())
    fail("there is no column of text with at most {} values.", format_count(kMostCategories));
  return function_returning("encode", "        **row,\n", fields);
}

}  // namespace headrace::ui
