#include "nodes/python_arguments.h"

#include <algorithm>
#include <cmath>

#include "core/json_text.h"
#include "core/text.h"
#include "pipeline/literal.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Speller {
  std::string to_json(const Value& value) {
    if (value.is_null()) return "null";
    if (value.is_scalar()) return std::visit([&](auto literal) { return spelt(literal); }, literal_of(value));
    std::vector<std::string> parts;
    parts.reserve(value.items.size() + value.entries.size());
    for (const Value& item : value.items) parts.push_back(to_json(item));
    for (const Value::Entry& entry : value.entries)
      parts.push_back(json_string(entry.key) + ": " + to_json(entry.value));
    return value.is_list() ? '[' + join(parts, ", ") + ']' : '{' + join(parts, ", ") + '}';
  }

  static std::string spelt(bool flag) { return flag ? "true" : "false"; }
  static std::string spelt(int64_t number) { return std::to_string(number); }
  static std::string spelt(double number) {
    if (std::isfinite(number)) return fmt::format("{:.17e}", number);
    return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
  // A worker runs beside the pipeline file, but a path from --set starts from the current folder.
  std::string spelt(std::string_view written) {
    std::string text(written);
    std::error_code ignored;
    const auto starts_it = [&](const std::string& start) { return text.starts_with(start); };
    if (std::ranges::any_of(from_command_line, starts_it) && fs::exists(text, ignored))
      text = fs::absolute(text);
    if (fs::is_regular_file(directory / text, ignored)) files.push_back(text);
    return json_string(text);
  }

  fs::path directory;
  std::vector<std::string> from_command_line;
  std::vector<std::string> files;
};

}  // namespace

PythonArguments::PythonArguments(const Parameters& parameters) {
  if (!parameters.has("arguments")) return;
  const Value& written = parameters.value("arguments");
  if (!written.is_map()) fail_parameter("arguments", "arguments must be a map, such as {path: train.h5}.");
  Speller speller{.directory = parameters.directory()};
  for (const Value::Entry& variable : parameters.variables().all().entries) {
    for (std::string& text : parameters.variables().texts_from_command_line(variable.key))
      speller.from_command_line.push_back(std::move(text));
  }
  names = written.keys();
  json = speller.to_json(written);
  files = std::move(speller.files);
}

}  // namespace headrace
