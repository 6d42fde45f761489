#pragma once

#include <set>

#include "pipeline/document.h"

// Where a pipeline uses its variables: by a reference in a parameter or in another variable, or by the bare
// name in a function. The document need not be valid.
namespace headrace {

struct VariableUse {
  std::string node;  // empty if it is another variable that uses it
  std::string key;   // the node's parameter, or that other variable

  bool operator==(const VariableUse&) const = default;
};

// The variables of the document that a node's parameter uses directly.
std::set<std::string> variables_used_by(const Document& document, const Value::Entry& parameter);

// The variables that use it directly, and then the parameters that do.
std::vector<VariableUse> direct_uses_of(const Document& document, const std::string& variable);
// The same, with the uses of the variables that depend on it.
std::vector<VariableUse> all_uses_of(const Document& document, const std::string& variable);

// Its uses follow. Throws Error, and then changes nothing, if the new name is taken or not allowed, or if a
// function would no longer mean the same.
void rename_variable(Document& document, const std::string& name, const std::string& new_name);

}  // namespace headrace
