#pragma once

#include "pipeline/running/stream_context.h"
#include "python/calls.h"

namespace headrace {

// The Python nodes' common parameters, and their workers.

// Returns `callable`, then `others`, then the remaining parameters that they all have.
std::vector<ParameterSpec> python_parameters(std::string callable_help,
                                             std::vector<ParameterSpec> others = {});

// The node's workers. This is the only way to start one, and it throws Error unless Python is allowed.
std::shared_ptr<python::Pool> workers_of(const NodeSetup& node);
// Starts a worker if this is a Python node, so that what is measured next is not the import.
void start_a_worker(const NodeSetup& node);

}  // namespace headrace
