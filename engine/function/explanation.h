#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/data/signature.h"
#include "core/error.h"

namespace headrace {

struct ExplainedValue {
  std::string name;  // "%3", or a field's name
  std::string type;  // "float32[28,28]"
};

struct ExplainedNode;

struct ExplainedRegion {
  std::string label;  // "then", "else", "body"; empty for the function itself
  std::vector<ExplainedValue> parameters;
  std::vector<ExplainedNode> nodes;
  std::vector<std::string> results;
};

struct ExplainedNode {
  std::string operation;  // "add", "constant", "if", "loop", "map_fn"
  std::string attributes;
  std::vector<std::string> inputs;
  std::vector<ExplainedValue> outputs;
  std::vector<ExplainedRegion> regions;
  TextPosition position;  // in the function's text
};

// What one Program does, as plain data.
struct Explanation {
  struct Rewrite {
    std::string pass;  // "constant folding"
    int count = 0;
  };

  SignaturePtr input;
  SignaturePtr output;
  ExplainedRegion traced;
  ExplainedRegion optimized;  // the graph that runs
  std::vector<Rewrite> rewrites;
  // The most that one element's intermediate values hold at once. Text and `?` sizes are left out, and
  // then it is only a lower bound.
  int64_t peak_temporary_bytes = 0;
  bool peak_is_lower_bound = false;
};

// The graph as text, with a line for each node that starts with `indent`.
std::string to_text(const ExplainedRegion& graph, const std::string& indent = {});
// A Graphviz `subgraph cluster_<id> {...}` to put inside a digraph. `id` is made of letters, digits and `_`,
// and starts every name in it.
std::string to_dot(const ExplainedRegion& graph, const std::string& id, const std::string& title);

}  // namespace headrace
