#pragma once

#include "core/data/signature.h"
#include "function/syntax/ast.h"
#include "function/trace/builtin.h"

namespace headrace::fn {

struct Trace {
  Graph graph;
  Signature output;
  std::vector<Problem> warnings;
  std::vector<std::string> printed;  // by trace_print
};

// Gives the module's last function the fields of an element, and makes an element of its result. Throws
// Error.
Trace trace(const std::vector<Statement>& module, const Signature& input, const FunctionOptions& options,
            Builtins builtins);

// Warns of steps that would silently separate a mask or boxes from their image, or blend a mask's labels.
void warn_about_masks(Builder& builder, const Graph& graph, const Signature& input);

}  // namespace headrace::fn
