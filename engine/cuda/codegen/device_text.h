#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/data/tensor.h"

// The small pieces of CUDA C++ that kernels are put together from. Each is safe to use as an operand.
namespace headrace::cuda {

// A size or a product of sizes. Those that vary are words of each row's record, which the CPU fills in.
struct Extent {
  int64_t fixed = 1;
  std::vector<int> words;

  bool known() const { return words.empty(); }
  bool is(int64_t size) const { return known() && fixed == size; }
  bool at_most(int64_t size) const { return known() && fixed <= size; }
  int64_t in(std::span<const int64_t> record) const;
  std::string text() const;

  bool operator==(const Extent&) const = default;
};

using Sizes = std::vector<Extent>;

// The product of the sizes of the axes [first, last).
Extent product(const Sizes& sizes, size_t first = 0, size_t last = SIZE_MAX);
Sizes axes_of(const Sizes& sizes, size_t first, size_t last = SIZE_MAX);
Shape shape_in(const Sizes& sizes, std::span<const int64_t> record);

std::string word_text(int word);
std::string plus(const std::string& left, const std::string& right);
std::string times(const std::string& place, const Extent& stride);
// The coordinate of the flat index `place` along the axes [first, last), taken as one axis.
std::string coordinate(const Sizes& sizes, size_t first, size_t last, const std::string& place = "i");
// Where to read a tensor of the sizes `from` for a `place` in those that it is broadcast to.
std::string broadcast_place(const Sizes& from, const Sizes& to, const std::string& place);

std::string_view device_type(DType dtype);
std::string zero_of(DType dtype);
// The tensor's first value, as a C++ literal.
std::string literal_of(const Tensor& tensor);
std::string cast_text(const std::string& value, DType from, DType to);

std::string indented(std::string_view lines);

}  // namespace headrace::cuda
