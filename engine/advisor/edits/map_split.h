#pragma once

#include "advisor/edits/function_split.h"
#include "advisor/sampling/sample.h"

namespace headrace::advisor {

// A map as two maps that give the same elements. The first draws no random numbers, and the second keeps the
// map's name, by which its draws are keyed.
struct MapSplit {
  Halves texts;
  Stage first;
  Stage second;
};

// Returns the splits whose halves trace to exactly the operations of the whole, timed for about `seconds` on
// the sample's inputs. Throws only Cancelled.
std::vector<MapSplit> find_splits(const Stage& map, const NodeSample& sample, double seconds);

}  // namespace headrace::advisor
