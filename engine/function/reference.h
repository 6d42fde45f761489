#pragma once

#include <string>

namespace headrace {

// The manual's page of built-in functions, made from their own descriptions.
std::string builtin_reference_markdown();

}  // namespace headrace
