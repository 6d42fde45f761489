#include "cuda/codegen/device_text.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace headrace::cuda {
namespace {

// An empty tensor's other sizes may overflow. Wrapping is harmless, as the product ends as zero.
int64_t wrapping_product(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

// Code that would divide by a size of zero is never reached, but must still compile.
std::string divided(const std::string& place, char operation, const Extent& size) {
  if (place == "0" || size.is(0)) return "0";
  if (size.is(1)) return operation == '/' ? place : "0";
  return fmt::format("({} {} {})", place, operation, size.text());
}

template <typename T>
std::string float_literal(T value) {
  constexpr bool kSingle = sizeof(T) == 4;
  if (!std::isfinite(value)) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    return fmt::format("{}(__uint_as_float({:#x}u))", kSingle ? "" : "double", bits);
  }
  std::string text = float_text(value);
  if (kSingle) text += 'f';
  return std::signbit(value) ? "(" + text + ")" : text;
}

}  // namespace

int64_t Extent::in(std::span<const int64_t> record) const {
  int64_t size = fixed;
  for (const int word : words) size = wrapping_product(size, record[word]);
  return size;
}

std::string Extent::text() const {
  std::string text = fixed == 1 && !known() ? "" : fmt::format("{}u", static_cast<uint32_t>(fixed));
  const bool compound = words.size() + (text.empty() ? 0 : 1) > 1;
  for (const int word : words) text += (text.empty() ? "" : " * ") + word_text(word);
  return compound ? "(" + text + ")" : text;
}

Extent product(const Sizes& sizes, size_t first, size_t last) {
  Extent all;
  for (size_t axis = first; axis < std::min(last, sizes.size()); ++axis) {
    all.fixed = wrapping_product(all.fixed, sizes[axis].fixed);
    all.words.insert(all.words.end(), sizes[axis].words.begin(), sizes[axis].words.end());
  }
  return all.fixed == 0 ? Extent{0} : all;
}

Sizes axes_of(const Sizes& sizes, size_t first, size_t last) {
  Sizes part;
  for (size_t axis = first; axis < std::min(last, sizes.size()); ++axis) part.push_back(sizes[axis]);
  return part;
}

Shape shape_in(const Sizes& sizes, std::span<const int64_t> record) {
  Shape shape;
  for (const Extent& size : sizes) shape.push_back(size.in(record));
  return shape;
}

std::string word_text(int word) { return fmt::format("u32(record[{}])", word); }

std::string plus(const std::string& left, const std::string& right) {
  if (left == "0" || right == "0") return left == "0" ? right : left;
  return fmt::format("({} + {})", left, right);
}

std::string times(const std::string& place, const Extent& stride) {
  if (place == "0" || stride.is(1)) return place;
  return fmt::format("({} * {})", place, stride.text());
}

std::string coordinate(const Sizes& sizes, size_t first, size_t last, const std::string& place) {
  const Extent size = product(sizes, first, last);
  const std::string outer = divided(place, '/', product(sizes, last));
  return product(sizes, 0, first).is(1) && !size.is(1) ? outer : divided(outer, '%', size);
}

std::string broadcast_place(const Sizes& from, const Sizes& to, const std::string& place) {
  assert(from.size() <= to.size());
  const size_t added = to.size() - from.size();
  if (from == axes_of(to, added)) return coordinate(to, added, to.size(), place);
  std::string result = "0";
  for (size_t axis = 0; axis < from.size(); ++axis) {
    // The axis has the target's size or 1, and taking the remainder is right for both.
    const std::string own = divided(divided(place, '/', product(to, added + axis + 1)), '%', from[axis]);
    result = plus(result, times(own, product(from, axis + 1)));
  }
  return result;
}

std::string_view device_type(DType dtype) {
  constexpr std::array kTypes{"u8", "u8", "i8", "i16", "u16", "i32", "i64", "f16", "bf16", "float", "double"};
  return kTypes.at(static_cast<size_t>(dtype));
}

std::string zero_of(DType dtype) { return fmt::format("{}()", device_type(dtype)); }

std::string literal_of(const Tensor& tensor) {
  const std::string_view type = device_type(tensor.dtype());
  return visit_dtype(tensor.dtype(), [&]<typename T>(std::type_identity<T>) -> std::string {
    const T& value = tensor.values<T>()[0];
    if constexpr (std::is_floating_point_v<T>) {
      return float_literal(value);
    } else if constexpr (std::is_integral_v<T>) {
      const int64_t whole = +value;
      return whole == INT64_MIN ? "i64(u64(1) << 63)" : fmt::format("{}({})", type, whole);
    } else if constexpr (!std::is_same_v<T, BytesView>) {
      return fmt::format("({}{{{:#x}}})", type, value.bits);
    } else {
      return {};
    }
  });
}

std::string cast_text(const std::string& value, DType from, DType to) {
  const auto is_half = [](DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; };
  if (from == to) return value;
  if (is_half(from)) return cast_text(fmt::format("widened({})", value), DType::Float32, to);
  if (is_half(to)) return fmt::format("to_{}({})", device_type(to), cast_text(value, from, DType::Float32));
  if (to == DType::Bool) return fmt::format("u8({} != 0)", value);
  if (is_float(from) && !is_float(to)) return fmt::format("saturated<{}>({})", device_type(to), value);
  return fmt::format("{}({})", device_type(to), value);
}

std::string indented(std::string_view lines) {
  std::string text;
  for (const char letter : lines) {
    if (text.empty() || text.back() == '\n') text += "  ";
    text += letter;
  }
  return text;
}

}  // namespace headrace::cuda
