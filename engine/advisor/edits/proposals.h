#pragma once

#include "advisor/edits/draft.h"
#include "advisor/edits/opportunities.h"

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

// The simplest come first, so that they win a tie.
std::vector<Proposal> propose(const Draft& draft, const Opportunities& opportunities);

}  // namespace headrace::advisor
