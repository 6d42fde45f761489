#pragma once

#include <vector>

#include "core/tensor.h"

namespace headrace {

// One field of a chunk: either a dense tensor whose first axis counts the elements, or a list with a tensor
// for each element. Results never depend on which it is, and a list's tensors may all have the same shape.
class Column {
 public:
  Column() = default;
  explicit Column(Tensor dense) : dense_(std::move(dense)) {}
  explicit Column(std::vector<Tensor> list) : list_(std::move(list)) {}

  bool is_dense() const { return dense_.defined(); }
  const Tensor& dense() const { return dense_; }
  const std::vector<Tensor>& list() const { return list_; }

  int64_t size() const { return is_dense() ? dense_.shape()[0] : static_cast<int64_t>(list_.size()); }
  Tensor row(int64_t index) const { return is_dense() ? dense_.row(index) : list_[index]; }
  Column slice(int64_t first, int64_t count) const;

  // The dense tensor, or each of the list's.
  std::span<const Tensor> tensors() const { return is_dense() ? std::span(&dense_, 1) : std::span(list_); }

 private:
  Tensor dense_;
  std::vector<Tensor> list_;
};

}  // namespace headrace
