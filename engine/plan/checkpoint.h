#pragma once

#include "pipeline/storing/fingerprint.h"
#include "plan/data_summary.h"
#include "plan/progress.h"

namespace headrace {

// All that a later run needs to continue this one, and to verify that it would give the same elements.
struct Checkpoint {
  uint64_t seed = 0;
  std::vector<FingerprintEntry> fingerprint;  // with long values shortened to a hash
  std::vector<DataSummary> data;
  Progress progress;
  std::vector<OpenedFile> opened;  // where any files are unasked, the last few that were read

  // The same run's checkpoint at another place.
  Checkpoint at(Progress place) const;
};

// Makes a checkpoint at the start of the pipeline. It notes the files' sizes and times, unless that would
// take many requests.
Checkpoint make_checkpoint(const CheckedPipeline& pipeline, uint64_t seed);

enum class OtherRanks { Resume, Refuse };

// Returns where `pipeline`, whose own checkpoint is `now`, must start in order to continue `saved`. If it
// cannot, it throws an Error that names the difference: a data error if the files differ.
Progress progress_to_resume(Checkpoint saved, const Checkpoint& now, const CheckedPipeline& pipeline,
                            FileTimes times, OtherRanks ranks = OtherRanks::Resume);

// Returns the id of a node that keeps a resumed run from giving exactly the remaining elements; empty if none
// does.
std::string inexact_node(const CheckedPipeline& pipeline);

inline constexpr int64_t kMaxCheckpointBytes = 64 << 20;

std::string to_json(const Checkpoint& checkpoint);
// Throws Error for anything else, a damaged one, or one from a later release.
Checkpoint parse_checkpoint(std::string_view text);

}  // namespace headrace
