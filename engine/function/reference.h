#pragma once

#include <string>
#include <vector>

namespace headrace {

struct BuiltinEntry {
  std::string name;
  std::string parameters;  // as in a def
  std::string help;        // Markdown
};

// Every built-in that a function can call, in the manual's order.
std::vector<BuiltinEntry> builtin_reference();

// The manual's page of built-in functions, made from their own descriptions.
std::string builtin_reference_markdown();

}  // namespace headrace
