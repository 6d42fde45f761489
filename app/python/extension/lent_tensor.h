#pragma once

#include <array>

#include "app/python/extension/interpreter.h"
#include "core/data/tensor.h"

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
  LentTensor rows(int64_t first, int64_t count) const;
  LentTensor on_host() const;
  // In bytes, for the buffer protocol.
  Py_ssize_t* strides();

 private:
  Tensor tensor_;
  size_t alignment_;
  std::array<Py_ssize_t, Shape::kMaxRank> strides_{};
};

void bind_tensor(nb::module_& module);

}  // namespace headrace::python
