#include "nodes/group/joining.h"

#include "nodes/common/common.h"

namespace headrace {

void describe_joined(const NodeSetup& node, NodeFacts& facts) {
  for (const NodeSetup* input : node.inputs) inherit_facts(input->facts, facts);
  facts.signature.reset();
  const NodeSetup* first = nullptr;
  Signature merged;
  bool all_known = true;
  for (const NodeSetup* input : node.inputs) {
    const SignaturePtr& signature = input->facts.signature;
    all_known = all_known && signature;
    if (!signature) continue;
    if (first == nullptr) {
      first = input;
      merged = *signature;
    }
    for (Field& field : merged) {
      const int other = find_field(*signature, field.name);
      const TensorType* type =
          other >= 0 && signature->size() == merged.size() ? &(*signature)[other].type : nullptr;
      if (type == nullptr || type->dtype != field.type.dtype ||
          type->shape.rank() != field.type.shape.rank()) {
        std::string message =
            fmt::format("{} gives ({}), but {} gives ({}). Make their fields and types agree in a map.",
                        first->id, to_string(*first->facts.signature), input->id, to_string(*signature));
        if (!facts.by_first_item) fail_parameter("inputs", std::move(message));
        // The run then passes elements on as they come, and a later map may make them agree.
        facts.warnings.push_back(
            {.message = std::move(message), .parameter = "inputs", .code = "fields-differ"});
        return;
      }
      for (int axis = 0; axis < type->shape.rank(); ++axis) {
        if (type->shape[axis] != field.type.shape[axis]) field.type.shape[axis] = kUnknownSize;
      }
    }
  }
  if (all_known) facts.signature = make_signature(std::move(merged));
}

Chunk joined(const NodeSetup& node, Chunk chunk) {
  const SignaturePtr signature = node.facts.certain_signature();
  if (!signature || chunk.empty() || chunk.failed()) return chunk;
  std::vector<Column> columns;
  columns.reserve(signature->size());
  for (const Field& field : *signature)
    columns.push_back(std::move(chunk.columns.at(find_field(*chunk.signature, field.name))));
  chunk.columns = std::move(columns);
  chunk.signature = signature;
  return chunk;
}

}  // namespace headrace
