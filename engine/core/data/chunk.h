#pragma once

#include <memory>
#include <vector>

#include "core/data/origins.h"
#include "core/data/tensor.h"
#include "core/error.h"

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

// What travels between nodes. It is one of three things:
//  - some elements, stored by column;
//  - one failed element: an error that keeps its place in the stream until a reader reaches it;
//  - nothing, which ends a stream.
struct Chunk {
  SignaturePtr signature;
  int64_t size = 0;
  std::vector<Column> columns;
  Origins origins;
  std::shared_ptr<const Problem> error;

  static Chunk failure(Problem problem);

  bool empty() const { return size == 0; }
  bool failed() const { return error != nullptr; }

  Chunk slice(int64_t first, int64_t count) const;
  // The failure of one of these elements, with its origin added to the message.
  Chunk failure_of(int64_t element, Problem problem) const;

  // Counts the contents of bytes values too, unless they are deferred.
  size_t byte_size() const;
  // These two call the Buffer methods of the same names on every buffer.
  void hand_to(MemoryAccount account) const;
  void pin_to(MemoryAccount account) const;
};

}  // namespace headrace
