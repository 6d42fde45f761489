#pragma once

#include "pipeline/check.h"

namespace headrace {

// A variable's file is often made from the pipeline's own earlier nodes, by `headrace stats`. While it is
// missing or out of date, this keeps its problems from stopping a run up to such a node. Otherwise it leaves
// one problem for the file, in place of one for each use, and says how to make it.
void review_file_variables(const Document& document, const CheckOptions& options, CheckedPipeline& pipeline);

}  // namespace headrace
