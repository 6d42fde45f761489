#pragma once

#include "core/error.h"
#include "core/work.h"
#include "io/location.h"

namespace headrace {

// Told of what work reads, on whichever threads it runs: see WorkContext::files. Thread-safe.
class FileWitness {
 public:
  virtual ~FileWitness() = default;

  // A file was opened, or could not be, which a size of -1 stands for.
  virtual void saw_file(const std::string& /*path*/, const FileStatus& /*status*/) {}
  // A folder or pattern was listed. `names` stands for what it held: see digest_of_listing().
  virtual void saw_listing(const std::string& /*pattern*/, const std::string& /*names*/) {}
  virtual bool allows_network() const { return true; }
};

// For WorkContext::files. Unless `allowed`, work that would reach the network fails instead.
FileWitness* network_guard(bool allowed);
// Whether that is why it failed.
bool needs_network(const Problem& problem);
// Throws such an Error, naming `path`, if the calling thread may not reach the network.
void require_network(std::string_view path);

}  // namespace headrace
