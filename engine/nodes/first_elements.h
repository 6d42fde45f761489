#pragma once

#include <functional>

#include "pipeline/setup.h"

namespace headrace {

// Whether it has elements only inside an interleave's branch.
bool depends_on_item(const NodeSetup& node);

// For a check that needs real elements like those of `node`: shows them one at a time until `enough` says so.
// Whatever only reorders, drops or stores elements is left out, so it is quick and writes nothing. Failed
// elements are passed over. Throws Error and Cancelled.
void show_first_elements(const NodeSetup& node, const std::function<bool(const Chunk&)>& enough);

}  // namespace headrace
