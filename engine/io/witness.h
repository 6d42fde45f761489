#pragma once

#include "core/error.h"
#include "core/work.h"
#include "io/location.h"

namespace headrace {

// A question that one of the functions of listing.h was asked.
struct Listing {
  enum class Kind : uint8_t { Pattern, Folder, Tree };

  Kind kind = Kind::Pattern;
  std::string folder;
  std::string pattern;
};

// Told of what work reads, on whichever threads it runs: see WorkContext::files. Thread-safe.
class FileWitness {
 public:
  virtual ~FileWitness() = default;

  // A file was opened, or could not be, which a size of -1 stands for.
  virtual void saw_file(const std::string& /*path*/, const FileStatus& /*status*/) {}
  // `answer` is a hash of the names that were found, or 0 for an error.
  virtual void saw_listing(const Listing& /*listing*/, uint64_t /*answer*/) {}
  virtual bool allows_network() const { return true; }
};

// What saw_listing() would be told now.
uint64_t answer_to(const Listing& listing);

// For WorkContext::files. Unless `allowed`, work that would reach the network fails instead.
FileWitness* network_guard(bool allowed);
// Whether that is why it failed.
inline bool needs_network(const Problem& problem) { return problem.code == "needs-network"; }
// Throws such an Error, naming `path`, if the calling thread may not reach the network.
void require_network(std::string_view path);

}  // namespace headrace
