#include "kernels/audio/decode.h"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/late_library.h"
#include "core/text.h"
#include "core/work.h"
#include "kernels/audio/mono_reader.h"

namespace headrace::audio {
namespace {

// How many values are handled at a time: few enough to stay in the CPU's cache.
constexpr int64_t kBlock = 4'096;

// These libraries are loaded on first use, because they and their seven codecs would add milliseconds to
// every command's start.
template <typename Function>
Function* load(const char* name) {
  return library_function<Function>("$ORIGIN/../lib/libheadrace_sound.so", name,
                                    "decoding sound needs libsndfile and soxr");
}

struct Sndfile {
  HEADRACE_FUNCTION(sf_open_virtual);
  HEADRACE_FUNCTION(sf_readf_float);
  HEADRACE_FUNCTION(sf_readf_short);
  HEADRACE_FUNCTION(sf_error);
  HEADRACE_FUNCTION(sf_close);
};

struct Soxr {
  HEADRACE_FUNCTION(soxr_quality_spec);
  HEADRACE_FUNCTION(soxr_runtime_spec);
  HEADRACE_FUNCTION(soxr_create);
  HEADRACE_FUNCTION(soxr_process);
  HEADRACE_FUNCTION(soxr_delete);
};

template <typename Library>
const Library& library() {
  static const Library functions;
  return functions;
}

class SndfileReader final : public MonoReader {
 public:
  explicit SndfileReader(const Container& container) : MonoReader(container) {
    SF_VIRTUAL_IO io{.get_filelen = size, .seek = seek, .read = read_bytes, .tell = tell};
    file_.reset(sndfile_.sf_open_virtual(&io, SFM_READ, &info_, this));
    // libsndfile keeps its reason in a global, which another thread may have overwritten by now.
    if (!file_) refuse("its header is damaged, or it holds an unknown codec");
    if (info_.channels > 1) interleaved_.resize(kBlock);
  }

  int rate() const override { return info_.samplerate; }
  std::optional<int64_t> stated_length() const override {
    return info_.frames == SF_COUNT_MAX ? std::nullopt : std::optional(info_.frames);
  }

  std::span<float> read(std::span<float> room) override {
    throw_if_cancelled();
    const int channels = info_.channels;
    const int64_t wanted = std::min({std::ssize(room), kBlock / channels, info_.frames - length_read_});
    if (wanted == 0) return {};
    float* const target = channels > 1 ? interleaved_.data() : room.data();
    const std::span<float> mono = room.first(read_frames(target, wanted));
    length_read_ += std::ssize(mono);
    if (sndfile_.sf_error(file_.get()) != SF_ERR_NO_ERROR || (std::ssize(mono) < wanted && stated_length())) {
      refuse(fmt::format("it is truncated or damaged, and {:.2f} s of it could be read",
                         static_cast<double>(length_read_) / rate()));
    }
    if (channels > 1) mix_down(mono);
    const int encoding = info_.format & SF_FORMAT_SUBMASK;
    if ((encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE) &&
        !std::all_of(mono.begin(), mono.end(), [](float sample) { return std::isfinite(sample); }))
      refuse("some samples are NaN or infinite");
    return mono;
  }

 private:
  sf_count_t read_frames(float* out, sf_count_t frames) {
    if ((info_.format & SF_FORMAT_SUBMASK) != SF_FORMAT_PCM_16)
      return sndfile_.sf_readf_float(file_.get(), out, frames);
    // libsndfile would convert these one at a time.
    std::array<int16_t, kBlock> levels;
    frames = sndfile_.sf_readf_short(file_.get(), levels.data(), frames);
    std::transform(levels.data(), levels.data() + frames * info_.channels, out,
                   [](int16_t level) { return static_cast<float>(level) / 32768; });
    return frames;
  }

  void mix_down(std::span<float> mono) const {
    const float* next = interleaved_.data();
    for (float& sample : mono) {
      float total = 0;
      for (int channel = 0; channel < info_.channels; ++channel) total += *next++;
      sample = total / static_cast<float>(info_.channels);
    }
  }

  static SndfileReader& self(void* reader) { return *static_cast<SndfileReader*>(reader); }
  static sf_count_t size(void* reader) { return std::ssize(self(reader).container_.data); }
  static sf_count_t tell(void* reader) { return self(reader).offset_; }
  static sf_count_t seek(sf_count_t distance, int whence, void* reader) {
    const sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(reader) : size(reader);
    return self(reader).offset_ = from + std::clamp(distance, -from, size(reader) - from);
  }
  static sf_count_t read_bytes(void* out, sf_count_t count, void* reader) {
    // An exception must not pass through C, so a stopped run sees the file end, and then throws.
    const WorkControl* control = current_work().control;
    if (count <= 0 || (control != nullptr && control->cancelled())) return 0;
    const auto copied = static_cast<sf_count_t>(
        self(reader).container_.data.copy(static_cast<char*>(out), count, tell(reader)));
    self(reader).offset_ += copied;
    return copied;
  }

  const Sndfile& sndfile_ = library<Sndfile>();
  sf_count_t offset_ = 0;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sndfile_.sf_close};
  std::vector<float> interleaved_;
};

// The samples so far. The buffer grows as they arrive, so that a false length in a header cannot force a
// large allocation.
class Samples {
 public:
  explicit Samples(int64_t expected) : memory_(Tensor::empty(DType::Float32, {expected + 1})) {}

  std::span<float> room() {
    if (count_ == memory_.count()) grow();
    return memory_.values<float>().subspan(count_);
  }
  void advance(size_t count) { count_ += static_cast<int64_t>(count); }
  int64_t count() const { return count_; }

  // Truncates to `length`, or pads with silence.
  Tensor finish(int64_t length) {
    for (; count_ < length; ++count_) room().front() = 0;
    return memory_.rows(0, length);
  }

 private:
  void grow() {
    Tensor larger = Tensor::empty(DType::Float32, {std::min(2 * count_, kMaxSamples) + kBlock});
    for (int64_t at = 0; at < count_; at += kBlock) {
      throw_if_cancelled();
      const int64_t count = std::min(kBlock, count_ - at);
      copy_values(memory_.rows(at, count), larger.rows(at, count));
    }
    memory_ = std::move(larger);
  }

  Tensor memory_;
  int64_t count_ = 0;
};

class Resampler {
 public:
  Resampler(int from, int to) {
    const soxr_quality_spec_t quality = soxr_.soxr_quality_spec(SOXR_HQ, 0);
    soxr_runtime_spec_t one_thread = soxr_.soxr_runtime_spec(1);
    one_thread.log2_min_dft_size = 12;  // a tenth faster than the default
    soxr_error_t error = nullptr;
    state_.reset(soxr_.soxr_create(from, to, 1, &error, nullptr, &quality, &one_thread));
    check(error);
  }

  // Empty input flushes the resampler.
  void process(std::span<const float> input, Samples& output) {
    const float* const start = input.empty() ? nullptr : input.data();
    for (size_t unread = input.size();; unread = 0) {
      const std::span<float> room = output.room();
      const size_t wanted = std::min<size_t>(room.size(), 4 * kBlock);
      size_t made = 0;
      check(soxr_.soxr_process(state_.get(), start, unread, nullptr, room.data(), wanted, &made));
      output.advance(made);
      if (made < wanted) return;
    }
  }

 private:
  static void check(soxr_error_t error) {
    if (error != nullptr) fail("cannot resample the sound: {}.", error);
  }

  const Soxr& soxr_ = library<Soxr>();
  std::unique_ptr<soxr, void (*)(soxr_t)> state_{nullptr, soxr_.soxr_delete};
};

Sound decode(const Container& container, std::optional<int> wanted_rate) {
  const std::unique_ptr<MonoReader> opened =
      container.needs_ffmpeg ? open_with_ffmpeg(container) : std::make_unique<SndfileReader>(container);
  MonoReader& reader = *opened;
  if (reader.rate() < kMinRate || reader.rate() > kMaxRate) {
    reader.refuse(fmt::format("its rate is {} Hz, and the limits are {} and {}", format_count(reader.rate()),
                              format_count(kMinRate), format_count(kMaxRate)));
  }
  const int rate = wanted_rate.value_or(reader.rate());
  const double ratio = static_cast<double>(rate) / reader.rate();
  const auto resampled_length = [&](int64_t length) {
    const double result = std::ceil(static_cast<double>(length) * ratio);
    if (result > kMaxSamples) {
      reader.refuse(fmt::format("at {} Hz it is longer than the limit of {} samples. Cut it into parts",
                                format_count(rate), format_count(kMaxSamples)));
    }
    return static_cast<int64_t>(result);
  };
  constexpr int64_t kCredibleSamplesPerByte = 64;
  const int64_t bytes = std::ssize(container.data);
  Samples samples(
      std::min(resampled_length(reader.stated_length().value_or(0)), kCredibleSamplesPerByte * bytes));

  if (rate == reader.rate()) {
    for (size_t count = 1; count > 0; resampled_length(reader.length_read()))
      samples.advance(count = reader.read(samples.room()).size());
  } else {
    Resampler resampler(reader.rate(), rate);
    std::vector<float> block(static_cast<size_t>(kBlock / std::max(ratio, 1.0)));
    for (std::span<float> part = block; !part.empty();) {
      part = reader.read(block);
      resampled_length(reader.length_read());
      resampler.process(part, samples);
    }
  }
  return {samples.finish(resampled_length(reader.length_read())), rate};
}

}  // namespace

Sound decode(std::string_view data, std::optional<int> rate) {
  try {
    Sound sound = decode(checked_container(data), rate);
    throw_if_cancelled();  // a file of unknown length would seem to have ended
    return sound;
  } catch (const Error&) {
    throw_if_cancelled();  // a cancelled read would look like truncation
    throw;
  }
}

}  // namespace headrace::audio
