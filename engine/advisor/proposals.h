#pragma once

#include "advisor/draft.h"
#include "advisor/openings.h"

namespace headrace::advisor {

// An edit that might help. Whether it does is for the model to say.
struct Proposal {
  std::string kind;  // as in Fix
  std::string node;
  std::string summary;
  std::string changes;
  std::string assumes;
  Draft draft;
};

// Where two would do equally well, the earlier is the plainer.
std::vector<Proposal> propose(const Draft& draft, const Openings& openings);

}  // namespace headrace::advisor
