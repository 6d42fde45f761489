#pragma once

#include "runtime/resume/pass.h"
#include "runtime/resume/seek_index.h"

namespace headrace {

// Where a run stands: after the last element that it delivered.
struct Progress {
  int64_t epoch = 0;
  int64_t in_epoch = 0;  // elements delivered in that epoch
  int64_t in_all = 0;
  SavedSeekIndexes seek_indexes;
  SavedSeekIndexes lasting_indexes;  // of the passes that span epochs
  int64_t streams_began = 0;         // the epoch in which those passes began
  ResumedNodes resumed;

  // The same run, at the start of another epoch.
  Progress start_of(int64_t other_epoch) const {
    Progress start{.epoch = other_epoch,
                   .in_all = in_all,
                   .lasting_indexes = lasting_indexes,
                   .streams_began = std::min(streams_began, other_epoch),
                   .resumed = resumed};
    std::erase_if(start.resumed,
                  [&](const auto& node) { return !node.second.spans_epochs || other_epoch <= epoch; });
    if (other_epoch <= epoch) start.lasting_indexes.clear();
    return start;
  }
};

}  // namespace headrace
