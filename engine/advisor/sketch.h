#pragma once

#include <limits>
#include <set>

#include "advisor/sample.h"

namespace headrace::advisor {

inline constexpr double kForEver = std::numeric_limits<double>::infinity();
inline constexpr int kAuto = 0;

// Types of node that behave alike share a role.
enum class Role {
  Source,
  Map,
  Filter,
  Batch,
  Unbatch,
  Shuffle,
  Repeat,
  Take,
  Skip,
  Cache,
  Prefetch,
  Interleave,
  Zip,
  Concatenate,
  Mix,
  Other,  // hands on some or all of its input's elements, as shard and split do
};

// What edits need to know of a function.
struct FunctionTraits {
  bool known = false;  // it has been traced
  bool draws = true;
  bool decodes_images = false;
  std::set<std::string> takes;   // fields that it reads, or names as parameters
  std::set<std::string> passes;  // fields that come out as they went in
};

FunctionTraits traits_of(std::string_view source,
                         const std::vector<std::shared_ptr<const Program>>& programs);

// A node as the performance model sees it.
struct Stage {
  std::string id;
  Role role = Role::Other;
  std::vector<int> inputs;  // places in the sketch
  int branch = -1;
  const NodeSetup* node = nullptr;  // null for one that an edit adds

  double check_seconds = 0;
  Cost opening;  // each pass
  Cost each;     // element that it takes; for a source, an interleave or an unbatch, that it gives
  // A source's elements, a batch's, buffer's or cycle's size (or kAuto), or a count of passes or elements.
  double size = 1;
  double block_length = 1;
  double yield = 1;  // elements given for each taken
  int calls = 1;     // or kAuto

  // Of one element, for those that make their own. A batch's are those of one of its rows.
  double bytes = 0;
  double deferred_bytes = 0;
  double working_bytes = 0;  // the most that it held with nothing overlapping
  double chunk_elements = 1;

  FunctionTraits function;
  bool addressable = false;
  bool parses_in_parallel = false;
  bool skips_errors = false;
  bool on_disk = false;
  bool filled = false;  // a disk cache, by an earlier run
  bool on_gpu = false;
  bool was_split = false;  // a map in two, or a source into its files
  bool movable = true;     // it has one reader, and is wired in the file as it is in the plan
};

// A pipeline's shape and costs: cheap to copy, edit and evaluate.
struct Sketch {
  std::vector<Stage> stages;
  int output = 0;
  std::string consumer;  // its id, if there is one
  double step_seconds = 0;
  double epochs = 1;
  double limit = kForEver;
  int cores = 1;
  double memory_budget = 0;

  std::vector<int> order() const;  // of those that the output needs, inputs first
  // The one stage that reads this one as its only input, or -1.
  int next_after(int stage) const;
};

// What follows for a stage from those upstream.
struct Output {
  double count = 0;           // in a pass; may be kForEver
  double bounded_count = 0;   // the same, if an endless repeat made kPassesOfEndlessRepeat
  double distinct_count = 0;  // and if every repeat made one
  double bytes = 0;
  double loaded_bytes = 0;  // once its files are read
  bool varies = false;      // it has been shuffled, or may depend on random draws
  bool has_empty_cache = false;
  bool addressable = false;        // see Stream::addressable_size
  bool addressable_again = false;  // once the caches are full
};

inline constexpr double kPassesOfEndlessRepeat = 100;

// By place in the sketch.
std::vector<Output> outputs_of(const Sketch& sketch);

// Whether the plan leaves the input's work to this map.
bool is_fused(const Stage& input, const Stage& stage);

}  // namespace headrace::advisor
