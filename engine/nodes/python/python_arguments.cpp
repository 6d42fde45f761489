#include "nodes/python/python_arguments.h"

#include <algorithm>
#include <cmath>

#include "core/json_writer.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Speller {
  void write(const Value& value) {
    if (value.is_null()) return json.value(JsonWriter::Raw{"null"});
    if (value.is_scalar())
      return std::visit([&](auto literal) { json.value(spelt(literal)); }, literal_of(value));
    if (value.is_list()) return json.list(value.items, [&](const Value& item) { write(item); });
    json.object([&] {
      for (const Value::Entry& entry : value.entries) json.members(entry.key, [&] { write(entry.value); });
    });
  }

  static bool spelt(bool flag) { return flag; }
  static int64_t spelt(int64_t number) { return number; }
  // With an exponent, so that Python reads 1.0 as a float.
  JsonWriter::Raw spelt(double number) {
    digits = std::isfinite(number) ? fmt::format("{:.17e}", number)
             : std::isnan(number)  ? "NaN"
             : number > 0          ? "Infinity"
                                   : "-Infinity";
    return {digits};
  }

  // A worker runs beside the pipeline file, but a path from --set starts from the current folder.
  std::string spelt(std::string_view written) {
    std::string text(written);
    std::error_code ignored;
    const auto starts_it = [&](const std::string& start) { return text.starts_with(start); };
    if (std::ranges::any_of(from_command_line, starts_it) && fs::exists(text, ignored))
      text = fs::absolute(text);
    if (fs::is_regular_file(directory / text, ignored)) files.push_back(text);
    return text;
  }

  fs::path directory;
  std::vector<std::string> from_command_line;
  std::vector<std::string> files;
  std::string digits;
  JsonWriter json{JsonWriter::Style::Readable};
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
  speller.write(written);
  json = std::move(speller.json.text);
  files = std::move(speller.files);
}

}  // namespace headrace
