#pragma once

#include <set>

#include "pipeline/document/document.h"

// A pipeline's variables as its file has them, and where it uses them: by a reference in a parameter or in
// another variable, or by the bare name in a function. The document need not be valid.
namespace headrace {

std::vector<std::string> variable_names(const Document& document);
const Value* find_variable(const Document& document, std::string_view name);
void set_variable(Document& document, const std::string& name, Value value);
void erase_variable(Document& document, const std::string& name);
// `stem`, or else `stem_2`, `stem_3`, ...
std::string unused_variable_name(const Document& document, const std::string& stem);

struct VariableUse {
  std::string node;  // empty if it is another variable that uses it
  std::string key;   // the node's parameter, or that other variable

  bool operator==(const VariableUse&) const = default;
};

// The variables of the document that a node's parameter uses directly.
std::set<std::string> variables_used_by(const Document& document, const Value::Entry& parameter);

enum class Uses : uint8_t { Direct, AlsoThroughVariables };

// The uses in other variables come first, and then those in parameters.
std::vector<VariableUse> uses_of(const Document& document, const std::string& variable,
                                 Uses which = Uses::Direct);

// Its uses follow. Throws Error, and then changes nothing, if the new name is taken or not allowed, or if a
// function would no longer mean the same.
void rename_variable(Document& document, const std::string& name, const std::string& new_name);

}  // namespace headrace
