#pragma once

#include "export/job.h"

namespace headrace::tf {

// An expression that makes a source's dataset. Throws Untranslated.
std::string source_dataset(ExportJob& job, const NodeSetup& node, const Signature& signature);

}  // namespace headrace::tf
