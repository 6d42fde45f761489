#pragma once

#include "advisor/edits/map_split.h"
#include "pipeline/document/document.h"

namespace headrace::advisor {

// Possible edits that cannot be found from the model alone, by the stage's place.
struct Opportunities {
  std::map<int, std::vector<MapSplit>> splits;
  std::set<int> could_use_gpu;
  std::map<int, double> file_counts;  // of sources that read several files
  double free_disk_bytes = 0;
};

// It times functions for about `seconds` at most.
Opportunities find_opportunities(const CostGraph& graph, const Sample& sample, const Document& document,
                                 double seconds);

}  // namespace headrace::advisor
