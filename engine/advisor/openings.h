#pragma once

#include "advisor/map_split.h"
#include "pipeline/document.h"

namespace headrace::advisor {

// What takes more than a sketch to find out, by place in the sketch.
struct Openings {
  std::map<int, std::vector<MapSplit>> splits;
  std::set<int> could_use_gpu;
  std::map<int, double> file_counts;  // of sources that read several files
  double free_disk_bytes = 0;
};

// It times functions for about `seconds` at most.
Openings find_openings(const Sketch& sketch, const Sample& sample, const Document& document, double seconds);

}  // namespace headrace::advisor
