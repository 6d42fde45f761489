#pragma once

#include "function/function.h"
#include "function/graph/graph.h"
#include "function/syntax/ast.h"

namespace headrace::fn {

struct Trace {
  Graph graph;
  Signature output;
  std::vector<Problem> warnings;
  std::vector<std::string> printed;  // by trace_print
};

// Gives the module's last function the fields of an element, and makes an element of its result. Throws
// Error.
Trace trace(const std::vector<Statement>& module, const Signature& input, const FunctionOptions& options);

}  // namespace headrace::fn
