#include "pipeline/overrides.h"

#include "pipeline/edits.h"

namespace headrace {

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
  if (options.overrides.empty()) return document;
  // The overrides' paths start from the current folder.
  const std::filesystem::path home = document.path();
  move_document(document, catalogue, {});
  for (const auto& [name, text] : options.overrides) {
    Value* variables = document.root().find("variables");
    if (variables != nullptr && variables->find(name) != nullptr) {
      variables->set(name, parse_override(text));
    } else if (const size_t dot = name.rfind('.'); dot != std::string::npos) {
      document.set_parameter(name.substr(0, dot), name.substr(dot + 1), parse_override(text));
    }
  }
  move_document(document, catalogue, home);
  return document;
}

}  // namespace headrace
