#pragma once

#include <limits>
#include <set>

#include "pipeline/setup.h"
#include "runtime/tuning/policy.h"

namespace headrace::model {

inline constexpr double kForEver = std::numeric_limits<double>::infinity();
inline constexpr int kAuto = 0;
inline constexpr size_t kMaxAdvisedNodes = 200;

// Saturates, where a conversion would overflow.
int64_t whole_bytes(double bytes);

// Seconds of a core, and seconds of waiting for storage, a network or a timer.
struct Cost {
  double cpu = 0;
  double wait = 0;

  double total() const { return cpu + wait; }
  Cost operator+(const Cost& other) const { return {cpu + other.cpu, wait + other.wait}; }
  Cost operator*(double factor) const { return {cpu * factor, wait * factor}; }
  Cost& operator+=(const Cost& other) { return *this = *this + other; }
};

// What edits need to know of a function.
struct FunctionTraits {
  bool known = false;  // it has been traced
  bool draws = true;
  bool decodes_images = false;
  bool sleeps = false;
  std::set<std::string> passes;  // fields that come out as they went in
};

// A node as the performance model sees it.
struct Stage {
  std::string id;
  const NodeDescriptor* descriptor = nullptr;
  std::vector<int> inputs;  // places in the graph
  int branch = -1;
  const NodeSetup* node = nullptr;  // null for one that an edit adds

  double check_seconds = 0;
  Cost opening;  // each pass
  Cost each;     // each element that it takes; for a source, interleave or unbatch, that it gives
  // A source's elements, a batch's, buffer's or cycle's size (or kAuto), or a count of passes or elements.
  double size = 1;
  double block_length = 1;
  double yield = 1;  // elements given for each taken
  int calls = 1;     // or kAuto

  // The size of one element, for stages that make their own. For a batch, it is the size of one row.
  double bytes = 0;
  double fixed_bytes = 0;  // the part whose size is known before it runs
  double deferred_bytes = 0;
  double working_bytes = 0;  // the most that it held with nothing overlapping
  double chunk_elements = 1;

  FunctionTraits function;
  FieldNames fields_read;
  bool random_access = false;
  double prepared_bytes = 0;  // by the check, such as a listing or a vocabulary
  int parsers = 1;
  bool fusable = false;
  bool keeps_order = true;
  bool skips_errors = false;
  bool on_disk = false;
  bool filled = false;  // a disk cache that an earlier run has filled
  bool on_gpu = false;
  bool was_split = false;  // an edit has split this map in two, or this source into its files
  bool movable = true;     // it has one reader, and is wired in the file as it is in the plan

  NodeRole role() const { return descriptor->role(); }
};

// A pipeline's shape and costs: cheap to copy, edit and evaluate.
struct CostGraph {
  std::vector<Stage> stages;
  int output = 0;
  std::string consumer;  // its id, if there is one
  double step_seconds = 0;
  double epochs = 1;
  double limit = kForEver;
  int cores = 1;
  int threads = 1;  // which may be more, and then hold more memory for no gain
  double memory_budget = 0;

  std::vector<int> order() const;  // the stages that the output needs, inputs first
  // The one stage that reads this one as its only input, or -1.
  int next_after(int stage) const;
};

// What a stage gives, as worked out from the stages upstream.
struct Output {
  double count = 0;           // in a pass; may be kForEver
  double bounded_count = 0;   // the same, with kPassesOfEndlessRepeat for an endless repeat
  double distinct_count = 0;  // the same, with one pass for every repeat
  double bytes = 0;
  double loaded_bytes = 0;  // once its files are read
  bool varies = false;      // it has been shuffled, or may depend on random draws
  bool has_empty_cache = false;
  bool random_access = false;        // it has random access
  bool random_access_again = false;  // it has random access once the caches are full
};

inline constexpr double kPassesOfEndlessRepeat = 100;

// By place in the graph.
std::vector<Output> outputs_of(const CostGraph& graph);

// Whether the plan leaves the input's work to this map.
bool is_fused(const Stage& input, const Stage& stage);

}  // namespace headrace::model
