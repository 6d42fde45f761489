#pragma once

#include "pipeline/check.h"

// A variable's file is often made from the pipeline's own earlier nodes, by `headrace stats`.
namespace headrace {

// While such a file is missing or out of date, this keeps its problems from stopping a run up to an earlier
// node. Otherwise it leaves one problem for the file, in place of one for each use, and says how to make it.
void review_file_variables(const Document& document, const CheckOptions& options, CheckedPipeline& pipeline);

// A file that the output depends on, through a variable.
struct FileUse {
  std::string path;
  std::string user;   // the first node on the way to the output that uses it
  std::string input;  // that node's input; empty if it has none, or if several first users differ in theirs
};

// It reads no data, and the document need not be valid.
std::vector<FileUse> files_behind_variables(const Document& document, const CheckOptions& options);

}  // namespace headrace
