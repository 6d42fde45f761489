#pragma once

#include "function/function.h"
#include "function/graph/graph.h"

namespace headrace::fn {

struct Trace;

// Optimises and plans a trace, as far as the options ask for that.
std::shared_ptr<const Program> compile(Trace trace, SignaturePtr input, const FunctionOptions& options);

// The graph as plain data. Parameters take the fields' names, scalar constants are written where they are
// used, and the other values are numbered in order.
ExplainedRegion describe(const Graph& graph, const Signature& input);

// These are for the other back ends and the preview, and take a program that compile() made.
const Graph& graph_of(const Program& program);
const Graph& traced_graph_of(const Program& program);  // before any rewrite
const Signature& input_of(const Program& program);
bool is_eager(const Program& program);
// Runs some of its graph as it stands, from the same input and with the same effects.
std::shared_ptr<const Program> compile_part(const Program& whole, Graph part, SignaturePtr output);
// Gives the same elements and failures, but prints and counts nothing.
std::shared_ptr<const Program> without_effects(const Program& program);

}  // namespace headrace::fn
