#pragma once

#include "pipeline/running/stream_context.h"
#include "python/calls.h"

namespace headrace {

// What the Python nodes share.

// Returns `callable`, then `others`, then the remaining parameters that they all have.
std::vector<ParameterSpec> python_parameters(std::string callable_help,
                                             std::vector<ParameterSpec> others = {});

// The node's workers. This is the only way to start one, and it throws Error unless Python is allowed.
std::shared_ptr<python::Pool> workers_of(const NodeSetup& node);
// Starts a worker if this is a Python node, so that what is measured next is not the import.
void start_a_worker(const NodeSetup& node);

// The settings of one pass's calls. It also tells any cache downstream of the user's modules, and of the
// files that the arguments name. A checkpoint compares only the latter, so that a run can resume after its
// function is mended.
python::CallSpec terms_of(const StreamContext& context, python::Mode mode = python::Mode::Map);

// Calls the function on first elements, one at a time, until `enough` says so or there are no more.
using PythonProbe = void (*)(const NodeSetup& node, python::Pool::Lease worker, const python::CallSpec& terms,
                             const std::function<bool(const python::Outcome&)>& enough);

// Imports the function and learns its signature, unless this process has done so since its files last
// changed. `probe` is null where there is nothing to call it on.
void describe_python(const NodeSetup& node, NodeFacts& facts, PythonProbe probe,
                     python::Mode mode = python::Mode::Map);

// The length of a python_dataset, which is asked once for each check and its run.
int64_t length_of_dataset(const NodeSetup& node, const Parameters& resolved);
// Positions as the input of such a node's calls.
Chunk positions_chunk(std::span<const int64_t> positions);

// Passes on a chunk that the function gave. Throws Error for the death of a worker, which cannot be skipped.
Chunk checked_result(const NodeSetup& node, Chunk chunk);

}  // namespace headrace
