#pragma once

#include <functional>

#include "pipeline/setup.h"
#include "runtime/pass.h"

namespace headrace {

// Whether it has elements only inside an interleave's branch.
bool depends_on_item(const NodeSetup& node);

struct FirstElementsOptions {
  Pass pass;  // with an item, for a node that depends on one
  bool keeps_skips = false;
};

// For a check that needs real elements like those of `node`: shows them one at a time until `enough` says so.
// Whatever only reorders, drops or stores elements is left out, so it is quick and writes nothing. Failed
// elements are passed over, and the first one's problem is returned. Throws Error and Cancelled.
std::optional<Problem> show_first_elements(const NodeSetup& node,
                                           const std::function<bool(const Chunk&)>& enough,
                                           const FirstElementsOptions& options = {});

// Runs `look`, and cancels it quietly once that time is up.
void within_seconds(double seconds, const std::function<void()>& look);

}  // namespace headrace
