#pragma once

#include "core/text.h"
#include "function/graph/operation.h"
#include "kernels/audio/decode.h"
#include "kernels/audio/mel.h"

namespace headrace::fn {

class DecodeAudio final : public ElementOperation {
 public:
  explicit DecodeAudio(std::optional<int> rate) : ElementOperation({.heavy = true}), rate(rate) {}

  std::string_view name() const override { return "decode_audio"; }
  Attributes attributes() const override { return rate ? Attributes{{"rate", *rate}} : Attributes(); }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Float32, {kUnknownSize}}; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    return audio::decode(inputs[0].values<BytesView>()[0].view(), rate).samples;
  }

  const std::optional<int> rate;
};

class MelSpectrogram final : public ElementOperation {
 public:
  explicit MelSpectrogram(const audio::MelSettings& settings)
      : ElementOperation({.heavy = true}), kernel(settings) {}

  std::string_view name() const override { return "mel_spectrogram"; }
  Attributes attributes() const override {
    const audio::MelSettings& given = kernel.settings();
    return {{"rate", given.rate},       {"n_fft", given.fft_size},         {"hop", given.hop},
            {"n_mels", given.mels},     {"win_length", given.window_size}, {"fmin", given.lowest_hz},
            {"fmax", given.highest_hz}, {"power", given.power ? 2 : 1},    {"center", given.centered}};
  }

  TensorType result_type(InputTypes inputs) const override {
    const int64_t samples = inputs[0].shape[0];
    const int64_t frames = samples == kUnknownSize ? kUnknownSize : kernel.frames(samples);
    if (frames == 0) {
      fail("mel_spectrogram: x has {}, too few for one frame of {}. Pad it first.",
           count_of(samples, "sample"), kernel.settings().fft_size);
    }
    return {DType::Float32, {frames, kernel.settings().mels}};
  }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override {
    const TensorType input = inputs[0].type();
    Tensor result = call.allocate(DType::Float32, result_type({&input, 1}).shape);
    kernel.compute(inputs[0].values<float>(), result.values<float>().data());
    return result;
  }

  const audio::MelSpectrogram kernel;
};

}  // namespace headrace::fn
