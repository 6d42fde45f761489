#pragma once

#include "function/function.h"
#include "function/trace/trace.h"

namespace headrace::fn {

// Optimises and plans a trace, as far as the options ask for that.
std::shared_ptr<const Program> compile(Trace trace, SignaturePtr input, const FunctionOptions& options);

// For another back end. These take a program that compile() made.
const Graph& graph_of(const Program& program);
bool is_eager(const Program& program);
// Runs some of its graph as it stands, from the same input and with the same effects.
std::shared_ptr<const Program> compile_part(const Program& whole, Graph part, SignaturePtr output);
// Gives the same elements and failures, but prints and counts nothing.
std::shared_ptr<const Program> without_effects(const Program& program);

}  // namespace headrace::fn
