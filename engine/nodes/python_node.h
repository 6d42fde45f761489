#pragma once

#include "pipeline/opening.h"
#include "python/calls.h"

namespace headrace {

// What python_map and python_source share.

// `callable`, then `others`, then the rest that both have.
std::vector<ParameterSpec> python_parameters(std::string callable_help,
                                             std::vector<ParameterSpec> others = {});

bool is_python_node(const NodeSetup& node);

// The node's workers. Throws Error unless Python is allowed, and nothing can start one without asking here.
std::shared_ptr<python::Pool> workers_of(const NodeSetup& node);
// Lets a copy of a node, which has no state yet, use the workers of the original, if that has any.
void share_workers(const NodeSetup& original, const NodeSetup& copy);
// Has one of them ready, if it is a Python node, so that what is measured next is not the import.
void start_a_worker(const NodeSetup& node);

// For one pass. It also tells any cache downstream of the user's modules, and of the files that the arguments
// name. A checkpoint compares only the latter, so that a run can go on after its function is mended.
python::Terms terms_of(const Opening& opening);

// Calls the function on first elements, one at a time, until `enough` says so or there are no more.
using PythonProbe = void (*)(const NodeSetup& node, python::Pool::Lease worker, const python::Terms& terms,
                             const std::function<bool(const python::Outcome&)>& enough);

// Imports the function and learns its signature, unless this process has done so since its files last
// changed. `probe` is null where there is nothing to call it on.
void describe_python(const NodeSetup& node, NodeFacts& facts, PythonProbe probe);

// For each chunk that the function gave. Throws Error for the death of a worker, which cannot be skipped.
Chunk vetted(const NodeSetup& node, Chunk chunk);

}  // namespace headrace
