#pragma once

#include <set>
#include <span>

#include "export/job.h"
#include "export/tf/code.h"
#include "function/graph/operation.h"

namespace headrace::tf {

// A map's or a filter's `fn` as a Python function of a dict of tensors. It is made from the traced graph, so
// types promote as they do in Headrace. Its variables avoid the names in `taken`. Throws Untranslated.
std::string function_definition(ExportJob& job, const NodeSetup& node, const Signature& input,
                                const std::string& name, std::set<std::string> taken);

// An operation as TensorFlow code; for an effect, a statement or nothing. Throws Untranslated.
Code translate(const fn::Operation& operation, std::span<const Code> inputs, const TensorType& result);

// A node's signature. If the check could not tell it, as after `${item.path}`, the first element is read.
// `interleaves` are those whose branches hold the node, outermost first. Throws Untranslated.
SignaturePtr signature_of(const ExportJob& job, const NodeSetup& node,
                          std::span<const NodeSetup* const> interleaves);

// An expression that makes a source's dataset. Throws Untranslated.
std::string source_dataset(ExportJob& job, const NodeSetup& node, const Signature& signature);

}  // namespace headrace::tf
