#pragma once

#include "pipeline/document.h"

// Adding, changing and removing a pipeline's variables. Their uses are in pipeline/variable_uses.h.
namespace headrace::ui {

const Value* find_variable(const Document& document, const std::string& name);
void set_variable(Document& document, const std::string& name, Value value);
void erase_variable(Document& document, const std::string& name);
// `stem`, or else `stem_2`, `stem_3`, ...
std::string unused_variable_name(const Document& document, const std::string& stem);

// Returns `{file: path}`.
Value loaded_from(Value path);

// The names of the variables and then the nodes that use it directly.
std::vector<std::string> users_of_variable(const Document& document, const std::string& name);

}  // namespace headrace::ui
