#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace headrace {

// A size that differs between elements, written `?`. Only signatures have it, never a tensor.
inline constexpr int64_t kUnknownSize = -1;

inline constexpr int kMaxElementRank = 8;

class Shape {
 public:
  // An element's axes, the chunk's axis and one for tiling.
  static constexpr int kMaxRank = kMaxElementRank + 2;

  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return sizes_[axis]; }
  int64_t& operator[](int axis) { return sizes_[axis]; }
  const int64_t* begin() const { return sizes_.data(); }
  const int64_t* end() const { return sizes_.data() + rank_; }

  void push_back(int64_t size);
  Shape with_leading(int64_t size) const;
  Shape without_leading() const;

  bool is_known() const;
  // Whether `other` has this rank, and these sizes where they are known.
  bool admits(const Shape& other) const;
  // Makes unknown each size in which `other`, of the same rank, differs.
  void loosen(const Shape& other);
  // The product of the sizes, which must be known. It saturates instead of overflowing.
  int64_t count() const;

  bool operator==(const Shape& other) const;

 private:
  std::array<int64_t, kMaxRank> sizes_{};
  int rank_ = 0;
};

// "[?,?,3]", or nothing for a scalar.
std::string to_string(const Shape& shape);

}  // namespace headrace
