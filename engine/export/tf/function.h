#pragma once

#include <set>

#include "export/job.h"

namespace headrace::tf {

// A map's or a filter's `fn` as a Python function of a dict of tensors. It is made from the traced graph, so
// types promote as they do in Headrace. Its variables avoid the names in `taken`. Throws Untranslated.
std::string function_definition(ExportJob& job, const NodeSetup& node, const Signature& input,
                                const std::string& name, std::set<std::string> taken);

}  // namespace headrace::tf
