#include "tests/engine/image_functions/harness.h"

#include <cstring>

namespace headrace::testing {

std::vector<uint8_t> Outcome::bytes() const {
  if (!value.defined()) return {};
  const auto* data = reinterpret_cast<const uint8_t*>(value.data());
  return {data, data + value.byte_size()};
}

bool Outcome::operator==(const Outcome& other) const {
  return error == other.error && position == other.position && value.type() == other.value.type() &&
         bytes() == other.bytes();
}

std::shared_ptr<const Program> compile(const std::string& expression, const TensorType& type,
                                       FunctionOptions options) {
  Function function(expression.starts_with("def") ? expression : "lambda x: " + expression,
                    std::move(options));
  return function.program_for(make_signature({{"x", type}}));
}

std::vector<Outcome> run(const Program& program, const std::vector<Tensor>& elements, const TensorType& type,
                         bool dense, const Call& call) {
  Chunk input{make_signature({{"x", type}}), std::ssize(elements), {Column(elements)}};
  if (dense) {
    const Tensor stacked = Tensor::empty(type.dtype, elements[0].shape().with_leading(input.size));
    for (int64_t i = 0; i < input.size; ++i) copy_values(elements[i], stacked.row(i));
    input.columns = {Column(stacked)};
  }
  std::vector<Outcome> outcomes;
  for (const Chunk& chunk : program.run(input, call)) {
    if (chunk.failed()) {
      outcomes.push_back({.error = chunk.error->message, .position = chunk.error->in_parameter});
      continue;
    }
    for (int64_t i = 0; i < chunk.size; ++i) outcomes.push_back({chunk.columns[0].row(i)});
  }
  return outcomes;
}

std::vector<Outcome> run_copies(const std::string& expression, const Tensor& element, int count) {
  return run(*compile(expression, element.type()), std::vector(count, element), element.type(), true);
}

Outcome run_once(const std::string& expression, const Tensor& element) {
  return run_copies(expression, element, 1).at(0);
}

Tensor tensor_of(const Image& image) {
  Tensor tensor = Tensor::empty(image.dtype, {image.size.height, image.size.width, image.channels});
  std::memcpy(tensor.data(), bytes_of(image).data(), tensor.byte_size());
  return tensor;
}

Tensor tensor_of(const std::string& file) { return Tensor::scalar(Bytes(file)); }

}  // namespace headrace::testing
