#pragma once

#include "pipeline/document.h"

// Changes to a pipeline's variables that must follow their references: `${name}` in a parameter or in another
// variable, and the bare name in a function.
namespace headrace::ui {

const Value* find_variable(const Document& document, const std::string& name);
void set_variable(Document& document, const std::string& name, Value value);
void erase_variable(Document& document, const std::string& name);
// `stem`, or else `stem_2`, `stem_3`, ...
std::string unused_variable_name(const Document& document, const std::string& stem);

// `{file: path}`
Value loaded_from(Value path);
// The path in a value that is `{file: path}`; else null.
const Value* file_of(const Value* variable);
// The name in a value that is just `${name}`; else empty.
std::string lone_reference(const Value& value);

// The nodes and variables that use it, in the file's order.
std::vector<std::string> users_of_variable(const Document& document, const std::string& name);

// Throws Error for a name that is taken, that a function could not use, or that one uses for something else.
void rename_variable(Document& document, const std::string& name, const std::string& new_name);

}  // namespace headrace::ui
