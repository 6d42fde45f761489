#pragma once

#include "model/cost_graph.h"

namespace headrace::advisor {

using namespace model;

struct Diagnosis {
  std::string bottleneck;  // a node's id; the consumer's when the input keeps up
  std::string verdict;
  // Set if computing alone takes longer than the consumer's step on the available cores.
  std::optional<int64_t> cores_to_keep_up;
  std::string about_cores;  // a sentence, if every core is busy or more are needed
};

// The bottleneck is the node whose becoming faster would shorten the run the most.
Diagnosis diagnose(const CostGraph& graph);

// A sentence that proposes `headrace write`, where small files or oversized photos are the limit; else empty.
std::string shards_advice(const CostGraph& graph, const std::string& bottleneck);

}  // namespace headrace::advisor
