#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/error.h"
#include "io/witness.h"

namespace headrace {

// The files of a source, as its format sees them before the run.
struct SourcePaths {
  std::vector<std::string> paths;
  bool skips_errors = false;
  bool is_for_one_pass = false;  // as in an interleave's branch

  // Whether to read every file's header in order to count the records. Each remote one takes a request.
  bool are_quick_to_survey() const {
    constexpr std::ptrdiff_t kMostRemote = 16;
    return std::count_if(paths.begin(), paths.end(), is_remote) <= kMostRemote;
  }

  // Calls `learn(path)` on each in turn, until it says that it has seen enough. Where bad files are skipped,
  // they are passed over here too, unless all are bad.
  template <typename Learn>
  void learn_from(Learn learn) const {
    bool any_was_read = false;
    for (const std::string& path : paths) {
      try {
        if (learn(path)) return;
        any_was_read = true;
      } catch (const Error& error) {
        const bool is_last_hope = !any_was_read && &path == &paths.back();
        if (!skips_errors || is_last_hope || needs_network(error.problem)) throw;
      }
    }
  }
};

}  // namespace headrace
