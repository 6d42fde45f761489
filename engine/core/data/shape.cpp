#include "core/data/shape.h"

#include <algorithm>
#include <limits>

#include "core/error.h"

namespace headrace {

Shape::Shape(std::initializer_list<int64_t> sizes) {
  for (const int64_t size : sizes) push_back(size);
}

void Shape::push_back(int64_t size) {
  if (rank_ == kMaxRank) fail("a tensor has too many axes: the limit is {}.", kMaxElementRank);
  sizes_[rank_++] = size;
}

Shape Shape::with_leading(int64_t size) const {
  Shape result{size};
  for (const int64_t rest : *this) result.push_back(rest);
  return result;
}

Shape Shape::without_leading() const {
  Shape result;
  for (int axis = 1; axis < rank_; ++axis) result.push_back(sizes_[axis]);
  return result;
}

bool Shape::admits(const Shape& other) const {
  return std::ranges::equal(
      *this, other, [](int64_t size, int64_t given) { return size == kUnknownSize || size == given; });
}

void Shape::loosen(const Shape& other) {
  for (int axis = 0; axis < other.rank(); ++axis) {
    if (sizes_[axis] != other[axis]) sizes_[axis] = kUnknownSize;
  }
}

bool Shape::is_known() const { return std::find(begin(), end(), kUnknownSize) == end(); }

int64_t Shape::count() const {
  int64_t product = 1;
  for (const int64_t size : *this) {
    if (__builtin_mul_overflow(product, size, &product)) product = std::numeric_limits<int64_t>::max();
  }
  return product;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) {
    text += text.empty() ? '[' : ',';
    text += size == kUnknownSize ? "?" : std::to_string(size);
  }
  return text.empty() ? text : text + ']';
}

}  // namespace headrace
