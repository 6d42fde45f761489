#include <algorithm>

#include "function/image/image_passes.h"
#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

struct NamedPass {
  const char* name;
  Pass run;
};

constexpr NamedPass kPasses[] = {
    {"constant folding", fold_constants},
    {"arithmetic simplification", simplify_arithmetic},
    {"branch flattening", flatten_small_branches},
    {"loop-invariant hoisting", hoist_loop_invariants},
    {"common subexpressions", merge_common_subexpressions},
    {"image fusion", fuse_image_chains},
    {"elementwise fusion", fuse_elementwise},
};

}  // namespace

std::vector<Rewrite> optimize(Graph& graph) {
  std::vector<Rewrite> rewrites;
  for (const NamedPass& pass : kPasses) {
    if (const int count = pass.run(graph); count > 0) rewrites.push_back({pass.name, count});
    remove_dead_code(graph);
  }
  return rewrites;
}

}  // namespace headrace::fn
