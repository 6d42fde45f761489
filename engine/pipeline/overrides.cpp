#include "pipeline/overrides.h"

#include "pipeline/edits.h"

namespace headrace {
namespace {

bool is_variable(const Document& document, const std::string& name) {
  const Value* variables = document.root().find("variables");
  return variables != nullptr && variables->find(name) != nullptr;
}

void write(Document& document, const std::string& name, Value value) {
  if (is_variable(document, name)) {
    document.root().find("variables")->set(name, std::move(value));
  } else {
    document.set_parameter(name.substr(0, name.rfind('.')), name.substr(name.rfind('.') + 1),
                           std::move(value));
  }
}

Value read(const Document& document, const std::string& name) {
  const Value* value = is_variable(document, name) ? document.root().find("variables")->find(name)
                                                   : document.parameter(name.substr(0, name.rfind('.')),
                                                                        name.substr(name.rfind('.') + 1));
  return value != nullptr ? *value : Value();
}

}  // namespace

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
  for (const auto& [name, text] : options.overrides) write(copy, name, parse_override(text));
  move_document(copy, catalogue, document.path());
  for (const auto& [name, text] : options.overrides) write(document, name, read(copy, name));
  return document;
}

}  // namespace headrace
