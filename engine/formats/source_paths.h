#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/error.h"
#include "io/access_observer.h"

namespace headrace {

// Refuses files whose times have different units. Times become bare integers, so nothing later could notice.
// The unit of a field that is not a time is empty.
inline void check_time_unit(std::string_view field, std::string_view path, std::string_view unit,
                            std::string_view first_unit) {
  if (unit == first_unit || unit.empty() || first_unit.empty()) return;
  fail(
      "{} of {} counts time in {}, but the first file's in {}. Save them in one unit, or leave it out with "
      "columns.",
      field, path, unit, first_unit);
}

// A sample of a source's files, with the first and the last. `most` is at least 2.
template <typename File>
std::vector<File> evenly_spaced(const std::vector<File>& files, size_t most) {
  if (files.size() <= most) return files;
  std::vector<File> some(most);
  for (size_t index = 0; index < most; ++index) some[index] = files[index * (files.size() - 1) / (most - 1)];
  return some;
}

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

  // Calls `learn(path)` on each file until it reports that it has seen enough. Under `on_error: skip`, bad
  // files are skipped here too, unless all are bad.
  template <typename Learn>
  void learn_from(Learn learn) const {
    bool any_was_read = false;
    for (const std::string& path : paths) {
      try {
        if (learn(path)) return;
        any_was_read = true;
      } catch (const Error& error) {
        const bool is_last_hope = !any_was_read && &path == &paths.back();
        if (!skips_errors || is_last_hope || !is_bad_data(error.problem)) throw;
      }
    }
  }
};

}  // namespace headrace
