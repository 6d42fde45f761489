#pragma once

#include "function/function.h"
#include "tests/engine/kernels/image/test_images.h"

namespace headrace::testing {

// One element's result, or else its error.
struct Outcome {
  Tensor value;
  std::string error;
  TextPosition position;

  Image image() const { return Image::of(value); }
  std::vector<uint8_t> bytes() const;
  bool operator==(const Outcome& other) const;
};

// `lambda x: expression`, or a whole def, compiled for one field.
std::shared_ptr<const Program> compile(const std::string& expression, const TensorType& type,
                                       FunctionOptions options = {});
// The elements are stacked into one dense column when `dense`.
std::vector<Outcome> run(const Program& program, const std::vector<Tensor>& elements, const TensorType& type,
                         bool dense = false, const Call& call = {});
// The results for so many copies of one element, which differ only in their draws.
std::vector<Outcome> run_copies(const std::string& expression, const Tensor& element, int count);
Outcome run_once(const std::string& expression, const Tensor& element);

Tensor tensor_of(const Image& image);
Tensor tensor_of(const std::string& file);

inline const TensorType kFile{DType::Bytes, {}};
inline const TensorType kAnyRgb{DType::UInt8, {kUnknownSize, kUnknownSize, 3}};

}  // namespace headrace::testing
