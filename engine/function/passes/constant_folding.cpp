#include "function/passes/pass.h"
#include "function/passes/rewriter.h"

namespace headrace::fn {
namespace {

// Larger results are left to be computed when they are needed, which they may never be.
constexpr int64_t kLargestFoldedCount = 1 << 18;
constexpr int64_t kFoldedBytesInAll = int64_t{32} << 20;

class ConstantFolder : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Node& node, std::vector<Node>& /*before*/) override {
    if (!node.operation || budget_ <= 0) return;
    const Traits traits = node.operation->traits();
    if (traits.random || traits.effect || traits.heavy) return;
    const Shape& shape = graph.types[node.outputs[0]].shape;
    if (!shape.is_known() || shape.count() > kLargestFoldedCount) return;

    std::vector<Tensor> rows;
    rows.reserve(node.inputs.size());
    std::vector<const Tensor*> inputs;
    for (const ValueId input : node.inputs) {
      const Tensor* value = constant(input);
      if (value == nullptr) return;
      inputs.push_back(&rows.emplace_back(value->reshaped(value->shape().with_leading(1))));
    }
    try {
      const Tensor result = node.operation->evaluate(inputs, {}).row(0);
      budget_ -= static_cast<int64_t>(result.byte_size() + result.contents_bytes());
      node = {.kind = NodeKind::Constant,
              .constant = std::make_shared<const Tensor>(result),
              .outputs = node.outputs,
              .position = node.position};
      ++rewrites;
    } catch (const Error&) {  // it fails for the elements that reach it, if any do
    }
  }

  int64_t budget_ = kFoldedBytesInAll;
};

}  // namespace

int fold_constants(Graph& graph) { return ConstantFolder(graph).run(); }

}  // namespace headrace::fn
