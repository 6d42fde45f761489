#pragma once

#include "inspect/node_reader.h"

namespace headrace::inspect {

// One sample at one node.
struct Sighting {
  std::string node;
  std::optional<int64_t> position;  // none if it is not there
  Chunk element;                    // the sample or its batch, with its files read; it may have failed
  int64_t row = -1;                 // in the batch
  bool was_given_up = false;        // the search ran out of time
};

// Finds the first sample with that origin at each node on its way to `last`, inputs first. The list ends with
// the node that dropped it, if one did. Throws Error and Cancelled.
std::vector<Sighting> follow_sample(const NodeSetup& last, const std::string& origin, uint64_t seed,
                                    int64_t epoch, const std::stop_token& stop);

}  // namespace headrace::inspect
