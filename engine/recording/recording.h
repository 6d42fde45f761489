#pragma once

#include "pipeline/check.h"
#include "profile/trace_export.h"

namespace headrace {

// A run of another process, read from a trace or a socket.
struct Recording {
  std::shared_ptr<const Profile> profile;
  PipelineCopy pipeline;
};

// The document as it runs with those options, less the passwords and signatures in its URLs.
PipelineCopy copy_of(const Document& document, const Catalogue& catalogue, const CheckOptions& options);

// Makes a profile that holds the excerpt. Throws Error if the excerpt is inconsistent.
std::shared_ptr<Profile> profile_from(const Excerpt& excerpt, size_t max_spans);

}  // namespace headrace
