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
std::shared_ptr<Profile> profile_from(const ProfileSnapshot& excerpt, size_t max_spans);

inline constexpr int64_t kMaxTraceBytes = int64_t{2} << 30;

// Judges by the first bytes. Returns false for a file that cannot be read.
bool looks_like_trace(const std::string& path);

// These read what to_trace_json() wrote. They throw Error, and take about a second for a million spans.
Recording parse_trace(std::string_view json);
Recording load_trace(const std::string& path);

}  // namespace headrace
