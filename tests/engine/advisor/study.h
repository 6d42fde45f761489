#pragma once

#include "advisor/advisor.h"
#include "advisor/edits/proposals.h"
#include "tests/support/scratch.h"

namespace headrace::testing {

// A pipeline, given as the lines under `nodes:`, as the advisor sees it.
class Study {
 public:
  explicit Study(const std::string& nodes, const RunOptions& run = {}, const CheckOptions& check = {});

  // Throws Error for a document that cannot run.
  CheckedPipeline checked(const Document& which) const;
  Advice advice(double seconds = 0.3, const std::stop_token& stop = {}) const;
  // The report of a whole run, and a digest of each element.
  Report run(const Document& which, std::vector<std::string>* digests = nullptr) const;
  // Of the document as it would be saved and read again.
  std::vector<std::string> digests(const Document& which) const;

  // These take a sample, the first time.
  const advisor::Draft& draft();
  advisor::Opportunities& opportunities();
  // Every edit of a kind, whether or not it would pay.
  std::vector<advisor::Proposal> proposals(std::string_view kind = {});

  const Scratch folder;
  const Document document;

 private:
  RunOptions run_;
  CheckOptions check_;
  CheckedPipeline pipeline_;
  std::optional<advisor::Draft> draft_;
  advisor::Opportunities opportunities_;
};

// "cache parallel_map", of the fixes that keep the elements, sorted.
std::string kinds_of(const Advice& advice);

}  // namespace headrace::testing
