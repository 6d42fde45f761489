#pragma once

#include "io/location.h"
#include "pipeline/setup.h"

// How a checkpoint tells that a source's files have changed, without listing them.
namespace headrace {

// One property of many files, in a few bytes. The weighted sum tells which file differs, if only one does.
struct Tally {
  uint64_t sum = 0;
  uint64_t weighted_sum = 0;

  bool operator==(const Tally&) const = default;
};

struct DataSummary {
  std::string node;
  int64_t files = 0;
  Tally names;
  Tally sizes;
  Tally times;
  int64_t unasked = 0;  // remote files that are left out of `sizes` and `times`
};

DataSummary summarise_data(const NodeSetup& node);

enum class FileTimes { Compare, Ignore };

// A sentence that names the difference; empty if there is none. Of files that were unasked, it compares the
// `opened` ones.
std::string change_of_data(const NodeSetup& node, const DataSummary& before, const DataSummary& now,
                           const std::vector<OpenedFile>& opened, FileTimes times);

}  // namespace headrace
