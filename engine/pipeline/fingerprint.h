#pragma once

#include "pipeline/setup.h"

namespace headrace {

// One thing that a node's elements depend on.
struct Ingredient {
  std::string node;
  std::string name;   // "type", a parameter's name, or "variable NAME" for one that its function mentions
  std::string value;  // as YAML

  bool operator==(const Ingredient&) const = default;
};

// All in the design of `node` and of the nodes upstream that decides its elements, in a fixed order. Notes,
// parallelism, buffer sizes and bypassed nodes do not. The seed and the files' contents are not part of it.
std::vector<Ingredient> recipe_of(const NodeSetup& node);

// Whether `name` stands in the text as a whole word.
bool mentions(std::string_view source, std::string_view name);

// The node that makes the elements, which any prefetches or bypassed nodes up to `node` only pass on.
const NodeSetup& past_prefetches(const NodeSetup& node);

// `node` and the nodes upstream that are not bypassed, inputs first.
std::vector<const NodeSetup*> upstream_of(const NodeSetup& node);

}  // namespace headrace
