#include "formats/writing/npy_bytes.h"

#include <fmt/format.h>

#include <algorithm>

namespace headrace {
namespace {

struct Array {
  std::string type;  // as NumPy spells it
  std::string data;
};

// numpy.reshape(numpy.array([...], "O"), shape), in pickle's protocol 4.
std::string pickled(const Tensor& tensor) {
  std::string text =
      "\x80\x04"
      "cnumpy\nreshape\ncnumpy\narray\n(";
  for (const BytesView& value : tensor.values<BytesView>()) {
    const uint64_t size = value.view().size();
    text.append("\x8e").append(reinterpret_cast<const char*>(&size), sizeof size).append(value.view());
  }
  text += "lVO\n\x86R(";
  for (const int64_t size : tensor.shape()) text += fmt::format("I{}\n", size);
  return text + "t\x86R.";
}

// NumPy's S type pads with zeros, and so drops a value's trailing zeros. V keeps them, but needs values of
// one size.
Array array_of_bytes(const Tensor& tensor) {
  const auto values = tensor.values<BytesView>();
  size_t width = 1;
  for (const BytesView& value : values) width = std::max(width, value.view().size());
  const bool ends_in_zero =
      std::ranges::any_of(values, [](const BytesView& value) { return value.view().ends_with('\0'); });
  if (ends_in_zero &&
      std::ranges::any_of(values, [&](const BytesView& value) { return value.view().size() < width; }))
    return {"|O", pickled(tensor)};
  Array array{fmt::format("|{}{}", ends_in_zero ? 'V' : 'S', width)};
  for (const BytesView& value : values)
    array.data.append(value.view()).append(width - value.view().size(), '\0');
  return array;
}

Array array_of(const Tensor& tensor) {
  if (tensor.dtype() == DType::Bytes) return array_of_bytes(tensor);
  Array array;
  if (tensor.dtype() == DType::BFloat16) {  // which NumPy does not have
    for (const BFloat16 value : tensor.values<BFloat16>()) {
      const auto wide = static_cast<float>(value);
      array.data.append(reinterpret_cast<const char*>(&wide), sizeof wide);
    }
    array.type = "<f4";
  } else {
    // Each name starts with NumPy's letter for its kind: bool, uint, int, float.
    array.type = fmt::format("<{}{}", name_of(tensor.dtype()).front(), size_of(tensor.dtype()));
    array.data.assign(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  return array;
}

}  // namespace

std::string to_npy(const Tensor& tensor) {
  constexpr size_t kPreamble = 10;
  const Array array = array_of(tensor);
  std::string shape;
  for (const int64_t size : tensor.shape()) shape += fmt::format("{}, ", size);
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", array.type, shape);
  header.append(63 - (kPreamble + header.size()) % 64, ' ') += '\n';
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size() & 0xff) +
         static_cast<char>(header.size() >> 8) + header + array.data;
}

}  // namespace headrace
