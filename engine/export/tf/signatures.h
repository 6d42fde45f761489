#pragma once

#include "export/job.h"

namespace headrace::tf {

// A node's signature. If the check could not tell it, as after `${item.path}`, the first element is read.
// `interleaves` are those whose branches hold the node, outermost first. Throws Untranslated.
SignaturePtr signature_of(const ExportJob& job, const NodeSetup& node,
                          std::span<const NodeSetup* const> interleaves);

}  // namespace headrace::tf
