#pragma once

#include <vector>

#include "core/data/tensor.h"

namespace headrace {

// One field of a chunk, in one of three layouts. Results never depend on which.
//  - Dense: a tensor whose first axis counts the elements.
//  - Ragged: elements that differ only in length, end to end in one tensor, as in Arrow's lists.
//  - A list, with a tensor for each element.
// The elements of the last two may all have the same shape.
class Column {
 public:
  Column() = default;
  explicit Column(Tensor dense) : values_(std::move(dense)) {}
  explicit Column(std::vector<Tensor> list) : list_(std::move(list)) {}
  // `offsets` is int64: where each element starts along the first axis of `values`, and where the last ends.
  Column(const Tensor& values, const Tensor& offsets);

  bool is_dense() const { return values_.defined() && offsets_.empty(); }
  bool is_ragged() const { return !offsets_.empty(); }
  const Tensor& dense() const { return values_; }
  // Of a ragged column. The offsets of a slice do not start at 0, but its values start with its first
  // element.
  const Tensor& values() const { return values_; }
  std::span<const int64_t> offsets() const { return offsets_; }

  int64_t size() const {
    return is_ragged() ? std::ssize(offsets_) - 1 : is_dense() ? values_.shape()[0] : std::ssize(list_);
  }
  Tensor row(int64_t index) const {
    if (is_ragged())
      return values_.rows(offsets_[index] - offsets_[0], offsets_[index + 1] - offsets_[index]);
    return is_dense() ? values_.row(index) : list_[index];
  }
  Column slice(int64_t first, int64_t count) const;

  // The tensors that hold its values, in order: one, unless it is a list.
  std::span<const Tensor> tensors() const {
    return values_.defined() ? std::span(&values_, 1) : std::span(list_);
  }
  // The same layout, with each of tensors() replaced by one that has as many rows.
  template <typename Replace>
  Column transformed(Replace replace) const {
    Column result;
    if (values_.defined()) result.values_ = replace(values_);
    result.offsets_owner_ = offsets_owner_;
    result.offsets_ = offsets_;
    result.list_.reserve(list_.size());
    for (const Tensor& tensor : list_) result.list_.push_back(replace(tensor));
    return result;
  }

  // Counts the contents of bytes values too, unless they are deferred.
  size_t byte_size() const;
  const BufferPtr& offsets_owner() const { return offsets_owner_; }

 private:
  Tensor values_;
  BufferPtr offsets_owner_;
  std::span<const int64_t> offsets_;
  std::vector<Tensor> list_;
};

// Collects the shapes of elements whose values lie end to end, to make a column in the best layout for them.
class RowShapes {
 public:
  void add(const Shape& shape);
  int64_t size() const { return std::ssize(ends_) - 1; }
  // The number of values in all the elements.
  int64_t values() const { return ends_.back(); }
  // Forgets all but the first `rows`.
  void keep(int64_t rows);

  // `flat` has one axis, and starts with their values.
  Column column_of(const Tensor& flat) const;

 private:
  Shape shape_of(int64_t row) const;

  Shape first_;
  int64_t inner_count_ = 1;       // of the first's axes but its first
  std::vector<int64_t> ends_{0};  // in values
  std::vector<Shape> shapes_;     // empty while they differ only in length
};

// Copies elements, of which there must be some, into one buffer.
Column joined_rows(std::span<const Tensor> rows);

}  // namespace headrace
