#pragma once

#include "export/job.h"

namespace headrace::tf {

// What a node's elements are like. Where the check could not tell, as after `${item.path}`, its first one
// is read. `interleaves` are those whose branches it is in, outermost first. Throws Untranslated.
SignaturePtr signature_of(const ExportJob& job, const NodeSetup& node,
                          std::span<const NodeSetup* const> interleaves);

}  // namespace headrace::tf
