#pragma once

#include "pipeline/setup.h"

namespace headrace {

// What a node's check allocates and its run goes on to use, such as a listing.
inline std::shared_ptr<MemoryLedger> ledger_of_check(const NodeSetup& node) {
  return node.state->get<MemoryLedger>("", [] { return std::make_shared<MemoryLedger>(1); });
}

}  // namespace headrace
