#include "function/graph/operation.h"

#include <vector>

namespace headrace::fn {

Tensor Invocation::allocate(DType dtype, const Shape& element_shape) const {
  const Shape shape = element_shape.with_leading(rows);
  if (destination != nullptr && destination->dtype() == dtype && destination->shape() == shape) {
    return *destination;
  }
  return Tensor::empty(dtype, shape);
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
