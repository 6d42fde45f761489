#pragma once

#include "advisor/edits/proposals.h"
#include "plan/run.h"

namespace headrace::advisor {

// Edits are chosen with --set in force, but the file is saved without it. This is the pipeline as saved, on
// which an edit has to keep the elements too.
class SavedFile {
 public:
  // Takes a sample, if any override could matter. The document and the catalogue must outlive it.
  SavedFile(const Document& document, const Catalogue& catalogue, CheckOptions check, const RunOptions& run,
            double seconds, const std::stop_token& stop);

  // Makes the edits, in order, if all are known to keep the elements here. If not, it makes none and returns
  // the first that is in doubt.
  const Proposal* follow(const std::vector<const Proposal*>& edits);
  // The reason to give for an edit that is in doubt.
  std::string doubt() const;

 private:
  std::optional<Draft> same_edit(const Draft& draft, const Proposal& edit) const;

  std::vector<std::string> left_out_;  // the overrides that could matter
  CheckedPipeline pipeline_;
  std::optional<Draft> draft_;  // empty if the file cannot run without those overrides
  Opportunities opportunities_;
};

}  // namespace headrace::advisor
