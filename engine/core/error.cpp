#include "core/error.h"

namespace headrace {

std::string code_of(const Problem& problem) {
  if (!problem.code.empty()) return problem.code;
  if (problem.kind != ProblemKind::Design) return "bad-data";
  if (problem.parameter == "fn") return "invalid-function";
  if (!problem.parameter.empty()) return "invalid-parameter";
  return problem.node.empty() ? "invalid-file" : "invalid-node";
}

}  // namespace headrace
