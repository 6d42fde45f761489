#pragma once

#include "pipeline/check.h"
#include "profile/trace_export.h"

namespace headrace {

// A run that this process did not carry out.
struct Recording {
  std::shared_ptr<const Profile> profile;
  PipelineCopy pipeline;
};

// The document as it runs with those options, less the passwords and signatures in its URLs.
PipelineCopy copy_of(const Document& document, const Catalogue& catalogue, const CheckOptions& options);

// An empty profile with the nodes of that excerpt, which then absorbs it. Throws Error if it is unsound.
std::shared_ptr<Profile> profile_from(const Excerpt& excerpt, size_t max_spans);

}  // namespace headrace
