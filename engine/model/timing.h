#pragma once

#include "model/cost_graph.h"

namespace headrace::model {

// What a stage does over a whole run.
struct Workload {
  double passes = 0;
  double elements = 0;      // given
  double longest_pass = 0;  // in elements
  Cost own;
  double unhindered_seconds = 0;  // what its passes would take if nothing kept it waiting
};

// A run as the performance model predicts it. An endless one is cut off: see kPassesOfEndlessRepeat.
struct Timing {
  double seconds = 0;
  double elements = 0;
  double start_up_seconds = 0;  // waiting for each epoch's first element
  double cpu_seconds = 0;
  double settled_cpu_seconds = 0;  // for each element of the last epoch
  std::vector<Workload> stages;    // by place in the graph
};

Timing predict_timing(const CostGraph& graph, const std::vector<Output>& outputs);
Timing predict_timing(const CostGraph& graph);

// How a parallel map overlaps its calls. Automatic settings have their starting values.
struct Overlap {
  Cost each;         // including the maps fused into it
  int input = 0;     // the input of the first fused map
  double bytes = 1;  // of the largest element along the way
  double calls = 1;
  double job = 1;  // elements in a call
  double capacity = 1;
  bool waits = false;
  TunedParameter::Options tuning;  // of its calls, if they wait
};

Overlap overlap_of(const CostGraph& graph, const std::vector<Output>& outputs, int map);
// The buffer of each branch of a parallel interleave.
TunedParameter::Options buffer_of(const Stage& interleave);

}  // namespace headrace::model
