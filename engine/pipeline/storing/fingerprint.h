#pragma once

#include "pipeline/upstream.h"

namespace headrace {

// One thing that a node's elements depend on.
struct FingerprintEntry {
  std::string node;
  std::string name;   // "type", a parameter's name, or "variable NAME" for one that its function mentions
  std::string value;  // as YAML

  bool operator==(const FingerprintEntry&) const = default;
};

// The settings of `node` and of the nodes upstream that decide its elements, in a fixed order. Notes,
// parallelism, buffer sizes and bypassed nodes do not. The seed and the files' contents are not included.
std::vector<FingerprintEntry> fingerprint_of(const NodeSetup& node);

// Whether `name` stands in the text as a whole word.
bool mentions(std::string_view source, std::string_view name);

// The pipeline's `functions`, if a node's `fn` mentions anything that they define; else nothing.
std::string shared_functions_of(const NodeSetup& node);

}  // namespace headrace
