#pragma once

#include "pipeline/check.h"

namespace headrace {

struct Report;

struct LoadOptions {
  CheckOptions check;  // `network` is ignored: whoever names a file to run allows it
  // Added to a needs-python problem, to say how this front end allows Python.
  std::string python_hint;
  // Makes the data's paths absolute, for a program that may change its folder while the pipeline runs.
  bool anchors_paths = false;
  std::optional<std::string> text;  // in place of the file's
  // For each node that a program made: its place in that program, and then that of each line of its function.
  std::map<std::string, std::vector<std::string>> places;
};

// A CheckOptions::log for front ends that have no console of their own. It hides credentials.
void log_to_stderr(std::string_view line);

// A pipeline file that has been read and checked, and the wording of its problems. The command line, the C++
// library and the Python package all load through it, so they report alike.
class LoadedPipeline {
 public:
  // Only reads the file. A failure becomes one of `pipeline.problems`. Throws only Cancelled.
  LoadedPipeline(const std::string& path, LoadOptions options);
  // Checks the file, if it could be read. Throws only Cancelled.
  void check(const Catalogue& catalogue, const std::stop_token& stop = {});

  // The first of the most serious problems, or null if there are only warnings.
  const Problem* worst_error() const;
  // Whether the file could not even be opened, so that its problem has no place to name.
  bool is_unreadable() const { return is_unreadable_; }

  // As Document::describe, but a value that was overridden has no place in the file.
  std::string describe(Problem problem) const;
  // A line for each skipped element that the report kept as an example.
  std::vector<std::string> describe_skipped(const Report& report) const;

  // The document as it was checked. Messages use `document`, whose path is as the user wrote it.
  Document checked_document() const;
  const CheckOptions& options() const { return options_.check; }

  Document document;
  CheckedPipeline pipeline;

 private:
  LoadOptions options_;
  bool is_unreadable_ = true;
};

}  // namespace headrace
