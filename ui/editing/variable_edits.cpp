#include "ui/editing/variable_edits.h"

#include <algorithm>

#include "pipeline/variable_uses.h"

namespace headrace::ui {

const Value* find_variable(const Document& document, const std::string& name) {
  const Value* variables = document.root().find("variables");
  return variables ? variables->find(name) : nullptr;
}

void set_variable(Document& document, const std::string& name, Value value) {
  std::vector<Value::Entry>& sections = document.root().entries;
  if (!document.root().find("variables"))  // before the nodes, where people look for them
    sections.insert(std::ranges::find(sections, "nodes", &Value::Entry::key),
                    {"variables", Value::map(), {}});
  document.root().find("variables")->set(name, std::move(value));
}

void erase_variable(Document& document, const std::string& name) {
  Value* variables = document.root().find("variables");
  variables->erase(name);
  if (variables->entries.empty()) document.root().erase("variables");
}

std::string unused_variable_name(const Document& document, const std::string& stem) {
  std::string name = stem;
  for (int number = 2; find_variable(document, name); ++number) name = stem + '_' + std::to_string(number);
  return name;
}

Value loaded_from(Value path) {
  Value value;
  value.set("file", std::move(path));
  return value;
}

std::vector<std::string> users_of_variable(const Document& document, const std::string& name) {
  std::vector<std::string> users;
  for (const VariableUse& use : direct_uses_of(document, name)) {
    const std::string& user = use.node.empty() ? use.key : use.node;
    if (users.empty() || users.back() != user) users.push_back(user);
  }
  return users;
}

}  // namespace headrace::ui
