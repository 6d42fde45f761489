#include "pipeline/check.h"

namespace headrace {
namespace {

constexpr std::string_view kRefusal = "is Python code, which this pipeline has not been allowed to run.";

}  // namespace

bool needs_python(const Problem& problem) { return problem.message.find(kRefusal) != std::string::npos; }

void require_python(const CheckOptions& options, std::string_view callable) {
  if (!options.allow_python) fail("{} {}", callable, kRefusal);
}

}  // namespace headrace
