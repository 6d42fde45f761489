#pragma once

#include "nodes/python/python_node.h"

// What the check learns by calling a Python node's function, and how a run is held to that.
namespace headrace {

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
