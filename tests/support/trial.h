#pragma once

#include <filesystem>

#include "plan/run.h"

namespace headrace::testing {

using Numbers = std::vector<int64_t>;

struct TrialOptions {
  RunOptions run;
  bool optimize = true;
  std::filesystem::path folder;  // where the pipeline file would be
};

// Runs a pipeline, given as the lines under `nodes:`, and keeps what came out.
class Trial {
 public:
  explicit Trial(const std::string& nodes, const TrialOptions& options = {});

  // A field's values over all elements, flattened.
  Numbers numbers(std::string_view field = "value") const;
  std::vector<std::string> texts(std::string_view field) const;
  std::vector<std::string> digests() const;
  const NodeReport& node(std::string_view id) const;

  std::vector<Chunk> elements;  // one each
  std::string error;            // from the check or the run
  std::string code;             // that error's
  std::string log;              // warnings and prints
  Report report;
  Progress progress;
  std::shared_ptr<const Profile> profile;
};

}  // namespace headrace::testing
