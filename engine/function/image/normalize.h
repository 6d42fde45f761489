#pragma once

#include <vector>

#include "function/graph/operation.h"
#include "kernels/image/transform.h"

namespace headrace::fn {

// float32 (x - mean) / std along the last axis of a uint8 or float32 tensor, with statistics known while
// tracing.
class Normalize final : public Operation {
 public:
  // Each has one value, or one for every channel.
  Normalize(std::vector<float> mean, std::vector<float> deviation);

  std::string_view name() const override { return "normalize"; }
  Attributes attributes() const override { return {{"mean", mean}, {"std", deviation}}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override { return !inputs[0].shape.is_known(); }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  // Normalises `count` of the tensor's values, from the start of a pixel.
  void apply(const Tensor& x, int64_t first, int64_t count, bool bypass_cache, float* out) const;

  // It is 1 when one mean and deviation serve any number of channels.
  int64_t channels() const { return static_cast<int64_t>(std::max(mean.size(), deviation.size())); }

  const std::vector<float> mean;
  const std::vector<float> deviation;
  const image::Normalization normalization;
};

// Whether to write `result` around the caches: it is part of a batch, and would only push out what is in use.
bool bypasses_cache(const Tensor& result, const Invocation& call);

}  // namespace headrace::fn
