#pragma once

#include "app/python/extension/interpreter.h"
#include "core/tensor.h"

namespace headrace::python {

// One field of a batch, on its way to a framework.
class LentTensor {
 public:
  // It copies a tensor in the host's memory whose address is no multiple of `alignment` or of its values'
  // size.
  LentTensor(Tensor tensor, size_t alignment);
  LentTensor(LentTensor&&) = default;
  ~LentTensor();

  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

void bind_tensor(nb::module_& module);

}  // namespace headrace::python
