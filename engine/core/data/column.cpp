#include "core/data/column.h"

#include <algorithm>

namespace headrace {

Column::Column(const Tensor& values, const Tensor& offsets)
    : offsets_owner_(offsets.owner()), offsets_(offsets.values<int64_t>()) {
  values_ = values.rows(offsets_.front(), offsets_.back() - offsets_.front());
}

Column Column::slice(int64_t first, int64_t count) const {
  if (is_dense()) return Column(values_.rows(first, count));
  if (!is_ragged()) return Column(std::vector<Tensor>(list_.begin() + first, list_.begin() + first + count));
  Column part(values_.rows(offsets_[first] - offsets_[0], offsets_[first + count] - offsets_[first]));
  part.offsets_owner_ = offsets_owner_;
  part.offsets_ = offsets_.subspan(first, count + 1);
  return part;
}

size_t Column::byte_size() const {
  size_t total = is_ragged() ? size() * sizeof(int64_t) : 0;
  for (const Tensor& tensor : tensors()) total += tensor.byte_size() + tensor.contents_bytes();
  return total;
}

void RowShapes::add(const Shape& shape) {
  if (size() == 0) {
    first_ = shape;
    inner_count_ = shape.without_leading().count();
  }
  // Where the inner axes hold nothing, a count of values does not give the length.
  const bool is_like_first =
      shape.rank() == first_.rank() &&
      (shape.rank() == 0 ||
       (inner_count_ > 0 && std::equal(shape.begin() + 1, shape.end(), first_.begin() + 1)));
  if (shapes_.empty() && is_like_first) {
    ends_.push_back(ends_.back() + (shape.rank() == 0 ? 1 : shape[0] * inner_count_));
    return;
  }
  for (int64_t row = std::ssize(shapes_); row < size(); ++row) shapes_.push_back(shape_of(row));
  shapes_.push_back(shape);
  ends_.push_back(ends_.back() + shape.count());
}

void RowShapes::keep(int64_t rows) {
  ends_.resize(rows + 1);
  shapes_.resize(std::min<size_t>(shapes_.size(), rows));
}

Shape RowShapes::shape_of(int64_t row) const {
  if (row < std::ssize(shapes_)) return shapes_[row];
  Shape shape = first_;
  if (shape.rank() > 0) shape[0] = (ends_[row + 1] - ends_[row]) / inner_count_;
  return shape;
}

Column RowShapes::column_of(const Tensor& flat) const {
  const Tensor used = flat.rows(0, values());
  const auto differ = [&](int64_t begin, int64_t end) { return end - begin != ends_[1]; };
  if (shapes_.empty() ? std::ranges::adjacent_find(ends_, differ) == ends_.end()
                      : std::ranges::count(shapes_, first_) == size())
    return Column(used.reshaped(first_.with_leading(size())));
  if (shapes_.empty()) {
    const Tensor offsets = Tensor::empty(DType::Int64, {std::ssize(ends_)});
    std::ranges::transform(ends_, offsets.values<int64_t>().begin(),
                           [&](int64_t end) { return inner_count_ == 1 ? end : end / inner_count_; });
    return {used.reshaped(first_.without_leading().with_leading(values() / inner_count_)), offsets};
  }
  std::vector<Tensor> list;
  list.reserve(size());
  for (int64_t row = 0; row < size(); ++row)
    list.push_back(used.rows(ends_[row], ends_[row + 1] - ends_[row]).reshaped(shapes_[row]));
  return Column(std::move(list));
}

Column joined_rows(std::span<const Tensor> rows) {
  RowShapes shapes;
  for (const Tensor& row : rows) shapes.add(row.shape());
  const Tensor flat = Tensor::empty(rows.front().dtype(), {shapes.values()});
  std::byte* out = flat.data();
  for (const Tensor& row : rows) out = std::copy_n(row.data(), row.byte_size(), out);
  flat.keep_contents();
  return shapes.column_of(flat);
}

}  // namespace headrace
