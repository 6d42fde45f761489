#include "function/ops/audio.h"
#include "function/builtins/builtin_list.h"

namespace headrace::fn {
namespace {

int rate_argument(const BuiltinCall& call) { return call.integer("rate", audio::kMinRate, audio::kMaxRate); }

Value trace_decode_audio(BuiltinCall& call) {
  const ValueId data = call.tensor("data");
  if (call.builder.type(data) != TensorType{DType::Bytes, {}})
    call.reject("data", "the bytes of one sound file");
  const auto rate = call["rate"].is_none() ? std::nullopt : std::optional(rate_argument(call));
  return Symbol{call.builder.emit<DecodeAudio>({data}, rate)};
}

audio::MelSettings mel_settings(const BuiltinCall& call) {
  audio::MelSettings settings{.rate = rate_argument(call),
                              .fft_size = call.integer("n_fft", 2, audio::kMaxFftSize),
                              .hop = call.integer("hop", 1, audio::kMaxSamples),
                              .mels = call.integer("n_mels", 1, audio::kMaxMels),
                              .centered = call.flag("center")};
  if (!audio::is_practical_fft_size(settings.fft_size))
    call.reject("n_fft", "a size with no large prime factor, such as a power of two");
  settings.window_size =
      call["win_length"].is_none() ? settings.fft_size : call.integer("win_length", 2, settings.fft_size);

  const double nyquist = settings.rate / 2.0;
  settings.highest_hz = call["fmax"].is_none() ? nyquist : call.number("fmax");
  if (!(settings.highest_hz >= 1 && settings.highest_hz <= nyquist))
    call.reject("fmax", fmt::format("from 1 to {}, which is half the rate", nyquist));
  settings.lowest_hz = call.number("fmin");
  if (!(settings.lowest_hz >= 0 && settings.lowest_hz <= settings.highest_hz - 1))
    call.reject("fmin", fmt::format("from 0 to {}", settings.highest_hz - 1));

  const double power = call.number("power");
  if (power != 1 && power != 2) call.reject("power", "2, or 1 for the magnitude");
  settings.power = power == 2;
  return settings;
}

Value trace_mel_spectrogram(BuiltinCall& call) {
  const TensorType type = call.builder.type(call.tensor("x"));
  if (type.dtype == DType::Bytes) fail("mel_spectrogram: x is bytes. Write decode_audio(x, rate) first.");
  if (type.shape.rank() != 1) call.reject("x", "the samples of one sound (use map_fn for several)");
  const auto operation = make_operation<MelSpectrogram>(mel_settings(call));
  const audio::MelSettings& settings = operation->kernel.settings();
  call.builder.spend((settings.fft_size + settings.mels) / 2);
  if (const int empty = operation->kernel.empty_bands(); empty > 0) {
    call.builder.warn(
        "empty-bands",
        fmt::format("mel_spectrogram: {} of the {} bands will always be zero, as no frequency falls in them. "
                    "Lower n_mels, "
                    "or raise n_fft.",
                    empty, settings.mels));
  }
  return Symbol{call.builder.emit(operation, {call.tensor("x", DType::Float32)})};
}

}  // namespace

void add_audio_builtins(BuiltinList& list) {
  list.add("decode_audio", "data, rate",
           "Decodes a WAV, FLAC, Ogg, MP3, AAC, AIFF or SPHERE file to `float32[samples]`: the mean of its "
           "channels, resampled to "
           "`rate` samples a second. `None` keeps the file's own rate.",
           trace_decode_audio);
  list.add(
      "mel_spectrogram",
      "x, rate, n_fft=2048, hop=512, n_mels=128, win_length=None, fmin=0, fmax=None, power=2, center=True",
      "The power in each of Slaney's mel bands, as `float32[frames, n_mels]`. It is librosa's "
      "`melspectrogram`, transposed: a Hann window, and frames centred on every `hop`-th sample.",
      trace_mel_spectrogram);
}

}  // namespace headrace::fn
