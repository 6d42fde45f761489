#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/audio/mono_reader.h"
#include "kernels/ffmpeg/decoder.h"
#include "kernels/ffmpeg/demuxer.h"

namespace headrace::audio {
namespace {

template <typename T>
void add_channels(const AVFrame& frame, bool is_planar, float full_scale, std::span<float> mono) {
  const int channels = frame.ch_layout.nb_channels;
  const float share = 1 / (full_scale * static_cast<float>(channels));
  for (int channel = 0; channel < channels; ++channel) {
    const T* samples =
        reinterpret_cast<const T*>(frame.extended_data[is_planar ? channel : 0]) + (is_planar ? 0 : channel);
    const size_t step = is_planar ? 1 : channels;
    for (size_t index = 0; index < mono.size(); ++index)
      mono[index] += static_cast<float>(samples[index * step]) * share;
  }
}

class FfmpegReader final : public MonoReader {
 public:
  // Only a frame tells the rate: AAC's header may give half of it.
  explicit FfmpegReader(const Container& container) : MonoReader(container) {
    decode_more();
    if (decoded_.empty()) refuse("it has no samples");
  }

  int rate() const override { return rate_; }

  std::span<float> read(std::span<float> room) override {
    if (given_ == decoded_.size()) decode_more();
    const size_t count = std::min(room.size(), decoded_.size() - given_);
    std::copy_n(decoded_.data() + std::exchange(given_, given_ + count), count, room.data());
    length_read_ += static_cast<int64_t>(count);
    return room.first(count);
  }

 private:
  void decode_more() {
    decoded_.clear();
    given_ = 0;
    while (decoded_.empty() && !has_ended_) {
      const ffmpeg::Owned<AVPacket> packet = demuxer_.next();
      has_ended_ = !packet;
      // Tags at an MP3 file's end reach the decoder too, so damage counts only if sound follows it.
      is_damaged_ |=
          decoder_.decode(packet.get(), [this](const AVFrame& frame) { add(frame); }) != 0 && rate_ != 0;
    }
  }

  void add(const AVFrame& frame) {
    if (is_damaged_)
      refuse(fmt::format("it is damaged after {:.2f} s", static_cast<double>(length_read_) / rate_));
    if (rate_ != 0 && frame.sample_rate != rate_) refuse("its rate changes part of the way through");
    rate_ = frame.sample_rate;
    decoded_.resize(decoded_.size() + frame.nb_samples);
    const std::span<float> mono = std::span(decoded_).last(frame.nb_samples);
    const int format = frame.format;
    if (format == AV_SAMPLE_FMT_FLT || format == AV_SAMPLE_FMT_FLTP) {
      add_channels<float>(frame, format == AV_SAMPLE_FMT_FLTP, 1, mono);
    } else if (format == AV_SAMPLE_FMT_S16 || format == AV_SAMPLE_FMT_S16P) {
      add_channels<int16_t>(frame, format == AV_SAMPLE_FMT_S16P, 0x1p15F, mono);
    } else if (format == AV_SAMPLE_FMT_S32 || format == AV_SAMPLE_FMT_S32P) {
      add_channels<int32_t>(frame, format == AV_SAMPLE_FMT_S32P, 0x1p31F, mono);
    } else if (format == AV_SAMPLE_FMT_DBL || format == AV_SAMPLE_FMT_DBLP) {
      add_channels<double>(frame, format == AV_SAMPLE_FMT_DBLP, 1, mono);
    } else if (format == AV_SAMPLE_FMT_U8 || format == AV_SAMPLE_FMT_U8P) {
      std::ranges::fill(mono, -1);  // silence is 128
      add_channels<uint8_t>(frame, format == AV_SAMPLE_FMT_U8P, 0x1p7F, mono);
    } else {
      refuse("its samples are of an unusual type");
    }
    if (!std::ranges::all_of(mono, [](float sample) { return std::isfinite(sample); }))
      refuse("some samples are NaN or infinite");
  }

  const ffmpeg::File file_ = ffmpeg::File::of(container_.data);
  ffmpeg::Demuxer demuxer_{file_, AVMEDIA_TYPE_AUDIO};
  ffmpeg::Decoder decoder_{demuxer_.stream().codecpar->codec_id, &demuxer_.stream()};
  std::vector<float> decoded_;
  size_t given_ = 0;
  int rate_ = 0;
  bool has_ended_ = false;
  bool is_damaged_ = false;
};

}  // namespace

std::unique_ptr<MonoReader> open_with_ffmpeg(const Container& container) {
  return std::make_unique<FfmpegReader>(container);
}

}  // namespace headrace::audio
