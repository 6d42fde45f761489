#include <unordered_map>

#include "function/passes/pass.h"
#include "function/passes/rewriter.h"

namespace headrace::fn {
namespace {

std::string key_of(const Tensor& constant) {
  std::string key = to_string(constant.type()) + '=';
  if (constant.dtype() != DType::Bytes)
    return key.append(reinterpret_cast<const char*>(constant.data()), constant.byte_size());
  for (const BytesView& text : constant.values<BytesView>())
    key += fmt::format("{}:{}", text.view().size(), text.view());
  return key;
}

std::string key_of(const Operation& operation) {
  std::string key(operation.name());
  for (const Attribute& each : operation.attributes())
    key += fmt::format(" {}={:?}", each.name, each.value_text());
  return key;
}

class Merger : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Node& node, std::vector<Node>& /*before*/) override {
    if (!node.regions.empty()) return;
    const Traits traits = traits_of(node);
    if (traits.random || traits.effect) return;
    std::string key = node.constant ? key_of(*node.constant) : key_of(*node.operation);
    for (const ValueId input : node.inputs) key += fmt::format(" %{}", input);

    const auto [entry, is_new] = known_.try_emplace(key, node.outputs[0]);
    if (is_new) return added_.back().push_back(std::move(key));
    replace(node.outputs[0], entry->second);
    rewrites += node.constant ? 0 : 1;
  }

  // What a branch or loop computes is not there for the rows that skip it.
  void enter_region() override { added_.emplace_back(); }
  void leave_region() override {
    for (const std::string& key : added_.back()) known_.erase(key);
    added_.pop_back();
  }

  std::unordered_map<std::string, ValueId> known_;
  std::vector<std::vector<std::string>> added_;
};

}  // namespace

int merge_common_subexpressions(Graph& graph) { return Merger(graph).run(); }

}  // namespace headrace::fn
