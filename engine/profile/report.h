#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/node_role.h"
#include "profile/span.h"

namespace headrace {

struct NodeInfo {
  std::string id;
  std::string type;
  // Every run has exactly one, the last. Where the pipeline has no consumer node, it stands for whoever
  // reads the output, and its id is empty.
  bool is_consumer = false;
  std::vector<int> inputs;  // places in the same list, all before its own; an interleave's branch first
  // These follow from the type, so traces do not store them.
  NodeRole role = NodeRole::Map;
  ElementFlow flow = ElementFlow::KeepsPositions;
  UserCode user_code = UserCode::None;
};

// One of a node's longest calls or reads.
struct SlowCall {
  double begin = 0;
  double end = 0;
  std::string origins;  // the files or records that it worked on, in words
};

struct NodeReport {
  NodeInfo info;
  int64_t elements = 0;
  double self_seconds = 0;  // summed over overlapping calls; without its inputs' time
  double busy_share = 0;    // self_seconds over the run's time and the calls that it may overlap: 0 to 1
  int64_t bytes = 0;
  int64_t peak_bytes = 0;
  int parallelism = 1;
  int64_t skipped = 0;
  std::optional<int> traces;  // for nodes with a function
  double trace_seconds = 0;
  double gpu_seconds = 0;                // of the busiest of its copies, kernels and decoding
  std::map<std::string, int64_t> tuned;  // each setting's latest value
  // With Detail::flow. These two and busy_share add up to 1.
  double starved_share = 0;       // waiting for its input
  double blocked_share = 0;       // waiting for its reader
  BufferFill buffer;              // now
  double mean_fill = 0;           // of the buffer's capacity, over the time that it had one: 0 to 1
  std::vector<SlowCall> slowest;  // the slowest first
};

// A setting that the run changed by itself.
struct Tuning {
  double seconds = 0;
  std::string node;
  std::string setting;
  int64_t value = 0;
  std::string reason;
};

struct EpochReport {
  int64_t elements = 0;
  double seconds = 0;
};

// A run's figures so far.
struct Report {
  int64_t elements = 0;
  double seconds = 0;
  double first_element_seconds = 0;
  double consumer_wait_seconds = 0;
  std::vector<EpochReport> epochs;  // the one under way is included; of very many, only the latest
  int64_t epoch = 0;                // the latest to begin, from 1
  int64_t planned_epochs = 1;
  std::optional<int64_t> planned_elements;  // over the whole run, when that is known
  int64_t bytes = 0;
  int64_t peak_bytes = 0;
  int64_t counted_peak_bytes = 0;  // the part of peak_bytes that the budget sees
  std::string gpu;                 // its name; empty if none is used
  int64_t peak_pinned_bytes = 0;
  int64_t peak_device_bytes = 0;
  std::string bottleneck;  // a node's id; the consumer's when the input keeps up
  std::string verdict;     // the bottleneck in a sentence
  std::string hint;        // what to try next, in a sentence; may be empty
  std::map<std::string, int64_t> counters;
  std::map<std::string, int64_t> decoders;  // how many images each has decoded
  std::vector<NodeReport> nodes;            // inputs before their readers
  std::vector<Problem> skipped;             // the first few elements that `on_error: skip` dropped
  std::vector<Tuning> tuning;               // oldest first; of very many, only the latest
  int64_t memory_budget = 0;
  int64_t peak_resident_bytes = 0;  // with Detail::flow; see MemorySample::resident
  int64_t rank = 0;
  int64_t ranks = 1;
  double began_at = 0;  // seconds since 1970, by which the ranks of a job are lined up

  int64_t skipped_count() const {
    int64_t count = 0;
    for (const NodeReport& node : nodes) count += node.skipped;
    return count;
  }
};

// The document that `headrace run --report` writes.
std::string to_json(const Report& report);

}  // namespace headrace
