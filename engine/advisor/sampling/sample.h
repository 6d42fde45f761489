#pragma once

#include <stop_token>

#include "advisor/sampling/stopwatch.h"
#include "function/function.h"
#include "plan/plan.h"

namespace headrace::advisor {

// What one node did in a sample. Costs are its own, without its inputs'.
struct NodeSample {
  std::optional<Parameters> with_item;  // its parameters for the first item, where they depend on one
  int64_t passes = 0;
  int64_t taken = 0;  // elements from its inputs
  int64_t given = 0;
  int64_t chunks = 0;
  int64_t whole_passes = 0;
  int64_t given_in_whole_passes = 0;
  Cost opening;
  Cost first_chunks;  // of each pass, which is where a source opens its file
  int64_t given_first = 0;
  Cost later_chunks;
  double bytes = 0;            // of all that it gave
  double deferred_bytes = 0;   // that an element's unread files hold, on average
  int64_t peak_bytes = 0;      // with nothing overlapping
  bool random_access = false;  // it has random access
  std::vector<Chunk> inputs;   // the first few, of a node with a function
  std::vector<std::shared_ptr<const Program>> programs;
  FieldNames fields_read;
};

struct Sample {
  std::map<const NodeSetup*, NodeSample> nodes;
  std::optional<Problem> failure;  // what ended it early
  bool reached_output = false;
};

struct SampleOptions {
  double seconds = 1;  // it may take a few times as long to get a first element through
  int64_t epochs = 1;  // at most
  uint64_t seed = 0;
  bool keep_inputs = false;
};

// Runs the start of a plan on the calling thread, with nothing overlapping and nothing cached, so that each
// node's own cost shows. Stages that gather many elements are cut short, to let some reach the nodes after
// them. It prints nothing and writes nothing. Throws only Cancelled.
Sample take_sample(const Plan& plan, const SampleOptions& options, const std::stop_token& stop);

}  // namespace headrace::advisor
