#include "function/graph/operation.h"

#include <algorithm>
#include <vector>

namespace headrace::fn {

Tensor Invocation::allocate(DType dtype, const Shape& element_shape) const {
  const Shape shape = element_shape.with_leading(rows);
  if (destination != nullptr && destination->dtype() == dtype && destination->shape() == shape) {
    return *destination;
  }
  return Tensor::empty(dtype, shape);
}

Tensor Operation::evaluate(Inputs inputs, const Invocation& call) const {
  Tensor result = run(inputs, call);
  const bool is_a_view = !inputs.empty() && result.owner() == inputs[0]->owner();
  if (!is_a_view) result.keep_contents();
  return result;
}

// The rows lie end to end, so their first axes together can stand for the axis of rows.
std::optional<Column> Operation::run_ragged(std::span<const Column* const> inputs,
                                            const Invocation& call) const {
  const auto ragged = std::ranges::find_if(inputs, &Column::is_ragged);
  if (ragged == inputs.end() || (*ragged)->values().count() == 0) return std::nullopt;
  const Column& model = **ragged;
  const int rank = model.values().shape().rank();
  std::vector<const Tensor*> values;
  values.reserve(inputs.size());
  for (const Column* input : inputs) {
    const int own_rank = input->values().shape().rank();
    const bool is_alike = own_rank == rank && std::ranges::equal(input->offsets(), model.offsets());
    const bool is_shared = input->is_dense() && input->size() == 1 && own_rank <= rank;
    if (!is_alike && !is_shared) return std::nullopt;
    values.push_back(&input->values());
  }
  return model.transformed([&](const Tensor& all) {
    return evaluate(values, {.rows = all.shape()[0], .key = call.key, .effects = call.effects});
  });
}

Tensor ElementOperation::run(Inputs inputs, const Invocation& call) const {
  assert(call.rows == 1);
  std::vector<Tensor> elements;
  elements.reserve(inputs.size());
  for (const Tensor* input : inputs) elements.push_back(input->row(0));
  const Tensor result = run_element(elements, ElementCall(call));
  return result.defined() ? result.reshaped(result.shape().with_leading(1)) : result;
}

}  // namespace headrace::fn
