#include "pipeline/overrides.h"

#include "pipeline/edits.h"
#include "pipeline/variable_uses.h"

namespace headrace {
namespace {

Value read(const Document& document, const std::string& name) {
  const auto [node, key] = target_of(document, name);
  const Value* value = node ? document.parameter(*node, key) : find_variable(document, key);
  return value != nullptr ? *value : Value();
}

}  // namespace

OverrideTarget target_of(const Document& document, const std::string& name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos || find_variable(document, name) != nullptr) return {std::nullopt, name};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

void write_override(Document& document, const std::string& name, Value value) {
  if (const auto [node, key] = target_of(document, name); node) {
    document.set_parameter(*node, key, std::move(value));
  } else {
    set_variable(document, key, std::move(value));
  }
}

Value parse_override(const std::string& text) {
  const bool is_pattern = text.starts_with('{') && text.find(':') == std::string::npos;  // {a,b}.idx
  if (text.find_first_of("[{\"'") == 0 && !is_pattern) {
    try {
      return parse_yaml(text);
    } catch (const Error&) {
      return Value::scalar(text);  // such as the pattern [a-m]*.png
    }
  }
  return text == "null" ? Value() : Value::scalar(text);
}

Document with_options_written(Document document, const Catalogue& catalogue, const CheckOptions& options) {
  if (!options.output.empty()) document.root().set("output", Value::scalar(options.output));
  // The overrides' paths start from the current folder, so they are set in a copy that lies there.
  Document copy = document;
  copy.set_path({});
  for (const auto& [name, text] : options.overrides) write_override(copy, name, parse_override(text));
  move_document(copy, catalogue, document.path());
  for (const auto& [name, text] : options.overrides) write_override(document, name, read(copy, name));
  return document;
}

}  // namespace headrace
