#pragma once

#include <stop_token>

#include "plan/run.h"

namespace headrace {

struct AdviceOptions {
  RunOptions run;  // of the run to advise on
  // The length of each of the two measurements. One may take three times as long to get a first element
  // through.
  double seconds = 1.5;
};

// An edit, on top of the fixes listed before it.
struct Fix {
  // prefetch, parallel_map, parallel_interleave, cache, split, map_later, filter_earlier or gpu_decode
  std::string kind;
  std::string node;
  std::string summary;  // a sentence that says what to do
  std::string changes;  // how the elements would differ; empty if they stay the same, bit for bit
  std::string assumes;  // what the prediction assumes without measuring; usually empty
  double speedup = 1;   // of the whole run, over the fixes before it
  double seconds = 0;
  int64_t peak_bytes = 0;
  Document document;  // with this fix and all before it

  bool keeps_elements() const { return changes.empty(); }
};

// Times and sizes are predictions for the whole run, or for the first hundred passes of an endless repeat.
struct Advice {
  std::string bottleneck;                   // a node's id; the consumer's when the input keeps up
  std::string verdict;                      // the same in a sentence
  std::optional<int64_t> cores_to_keep_up;  // needed for the consumer's step, if there are too few
  double seconds = 0;
  int64_t peak_bytes = 0;
  bool endless = false;
  std::vector<Fix> fixes;          // those that keep the elements come first
  std::string outlook;             // the verdict once those are made; empty if there are none
  std::string shards;              // a sentence, where writing the data as shards would help
  std::vector<std::string> notes;  // sentences: cores, memory, and what had to be guessed
  Report measured;                 // the start of a run of the pipeline as it is

  // The last fix that may be applied; null if there is none.
  const Fix* last_fix(bool allow_changes) const;
  double predicted_speedup(bool allow_changes) const;
};

// Measures for a few seconds, so keep it off a GUI thread; a stop request ends it at once, with Cancelled.
// `pipeline` is the document's check, which must be runnable and is not fit for a Run afterwards. Functions'
// prints are dropped. Throws Error if the run fails, unless for want of memory, and past kMaxAdvisedNodes.
Advice advise(const Document& document, const Catalogue& catalogue, const CheckedPipeline& pipeline,
              const AdviceOptions& options = {}, const std::stop_token& stop = {});

// The document that `headrace advise --json` writes.
std::string to_json(const Advice& advice, bool allow_changes);

}  // namespace headrace
