#pragma once

#include "core/error.h"
#include "core/work.h"
#include "io/location.h"

namespace headrace {

// The arguments of a call to one of the functions in listing.h.
struct Listing {
  enum class Kind : uint8_t { Pattern, Folder, Tree };

  Kind kind = Kind::Pattern;
  std::string folder;
  std::string pattern;
};

// Observes the files and listings that work reads, on whichever threads it runs. It is installed through
// WorkContext::files. Thread-safe.
class AccessObserver {
 public:
  virtual ~AccessObserver() = default;

  // A file was opened. A size of -1 means that opening it failed.
  virtual void saw_file(const std::string& /*path*/, const FileStatus& /*status*/) {}
  // `answer` is a hash of the names that were found, or 0 for an error.
  virtual void saw_listing(const Listing& /*listing*/, uint64_t /*answer*/) {}
  virtual bool allows_network() const { return true; }
};

// Repeats the listing, and returns the hash that saw_listing() would get now.
uint64_t answer_to(const Listing& listing);

// A value for WorkContext::files that makes network access fail, unless it is `allowed`.
AccessObserver* network_guard(bool allowed);
// Whether the problem is that network access was not allowed.
inline bool needs_network(const Problem& problem) { return problem.code == "needs-network"; }
// Throws such an Error, naming `path`, if the calling thread may not reach the network.
void require_network(std::string_view path);

}  // namespace headrace
