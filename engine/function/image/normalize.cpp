#include "function/image/normalize.h"

#include <fmt/format.h>

#include "core/work.h"

namespace headrace::fn {

Normalize::Normalize(std::vector<float> mean, std::vector<float> deviation)
    : mean(std::move(mean)), deviation(std::move(deviation)), normalization(this->mean, this->deviation) {}

TensorType Normalize::result_type(InputTypes inputs) const {
  TensorType type = inputs[0];
  if (channels() > 1) {
    const int last = type.shape.rank() - 1;
    if (last < 0 || (type.shape[last] != channels() && type.shape[last] != kUnknownSize)) {
      fail(
          "normalize: the statistics are for {} channels, but x is {}. Give one value for each place on its "
          "last axis, or one for all.",
          channels(), to_string(type));
    }
    type.shape[last] = channels();
  }
  return {DType::Float32, type.shape};
}

Tensor Normalize::run(Inputs inputs, const Invocation& call) const {
  const Tensor& x = *inputs[0];
  const TensorType input = row_type(x);
  Tensor result = call.allocate(DType::Float32, result_type({&input, 1}).shape);

  const bool bypass = bypasses_cache(result, call);
  const int64_t piece = (int64_t{1} << 20) / channels() * channels() + channels();
  for (int64_t done = 0; done < result.count();) {
    const int64_t from = done % x.count();  // the rows may all share one input
    const int64_t count = std::min(piece, x.count() - from);
    apply(x, from, count, bypass, result.values<float>().data() + done);
    done += count;
    throw_if_cancelled();
  }
  if (bypass) image::row_kernels().finish_bypass();
  return result;
}

void Normalize::apply(const Tensor& x, int64_t first, int64_t count, bool bypass_cache, float* out) const {
  const image::RowKernels& kernels = image::row_kernels();
  const image::RepeatedStatistics statistics = normalization.repeated();
  if (x.dtype() == DType::UInt8) {
    kernels.normalize(x.values<uint8_t>().data() + first, count, statistics, bypass_cache, out);
  } else {
    kernels.normalize_floats(x.values<float>().data() + first, count, statistics, bypass_cache, out);
  }
}

bool bypasses_cache(const Tensor& result, const Invocation& call) {
  constexpr size_t kLargeRow = size_t{128} << 10;
  return call.destination != nullptr && call.destination->data() == result.data() &&
         result.row_bytes() >= kLargeRow;
}

}  // namespace headrace::fn
