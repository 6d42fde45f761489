#pragma once

#include <string_view>

#include "function/syntax/ast.h"

namespace headrace::fn {

inline constexpr size_t kMaxSourceBytes = size_t{1} << 20;
// How deeply brackets, blocks and chains of operators may nest.
inline constexpr int kMaxSyntaxDepth = 200;

// The text of an `fn`: definitions and assignments, of which the last is a Define. A lone lambda becomes one.
// Throws Error.
std::vector<Statement> parse_module(std::string_view source);

}  // namespace headrace::fn
