#pragma once

#include "inspect/census.h"

namespace headrace::inspect {

struct SampleId {
  int side = 0;  // 0 for the inspected node, and 1 for the one that it is compared with
  int64_t position = 0;

  auto operator<=>(const SampleId&) const = default;
};

// Samples that are the same, or nearly.
struct Group {
  std::vector<SampleId> samples;  // in order
  bool is_exact = true;
};

// Something about the data that deserves a look.
struct Finding {
  std::string text;                  // a sentence
  std::vector<SampleId> samples;     // a group's stand together
  std::vector<SampleId> to_exclude;  // those whose removal settles it
  std::vector<size_t> copies;        // the places in `samples` of all but each group's first

  void add(const Group& group);
};

struct Inspection {
  std::vector<Census> sides;
  std::vector<Group> duplicates;  // within the inspected node
  std::vector<Group> shared;      // each has samples of both
  std::vector<Finding> findings;  // the gravest first

  std::string origin_of(SampleId sample) const;
};

struct InspectionRequest {
  const NodeSetup* node = nullptr;     // an output, whose samples are read: see samples_of()
  const NodeSetup* against = nullptr;  // may be null
  uint64_t seed = 0;
  std::string label;  // the field that holds the classes; empty to guess it
};

// On a stop request it reports on what it has read. Throws Error.
Inspection inspect(const InspectionRequest& request, CensusProgress& progress, const std::stop_token& stop);

// What `headrace inspect` prints.
std::string to_json(const Inspection& inspection);
std::string to_text(const Inspection& inspection);

// The node after which an exclude would remove a sample of `node`: before the maps, which may fail on it.
const NodeSetup& place_to_exclude(const NodeSetup& node);
// An origin as an exclude lists it, so that it still holds when the data has moved.
std::string entry_for(const NodeSetup& node, const std::string& origin);

}  // namespace headrace::inspect
