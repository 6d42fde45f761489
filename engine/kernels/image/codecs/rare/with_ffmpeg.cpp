#include <cstring>

#include "kernels/ffmpeg/decoder.h"
#include "kernels/image/codecs/codec.h"

namespace headrace::image {
namespace {

using ffmpeg::av;

// FFmpeg gives the size only with the pixels, so it decodes at once.
class FfmpegCodec final : public WholeCodec {
 public:
  FfmpegCodec(std::string_view data, std::string_view format) : is_bmp_(format == "BMP") {
    if (is_bmp_) check_length(data);
    const auto packet = ffmpeg::owned(av().av_packet_alloc());
    if (data.size() > INT32_MAX / 2 || av().av_new_packet(packet.get(), static_cast<int>(data.size())) < 0)
      fail_damaged(format, "it is larger than 1 GiB");
    std::memcpy(packet->data, data.data(), data.size());
    // A PNM file is not compressed, so its size bounds its pixels, with FFmpeg's padding of each row.
    const int64_t most_pixels = is_bmp_ ? kMaxPixels : std::min<int64_t>(kMaxPixels, 64 * std::ssize(data));
    ffmpeg::Decoder decoder(is_bmp_          ? AV_CODEC_ID_BMP
                            : data[1] == '7' ? AV_CODEC_ID_PAM
                                             : AV_CODEC_ID_PPM,
                            nullptr, most_pixels);
    const int status = decoder.decode(packet.get(), [this](const AVFrame& frame) { keep(frame); });
    if (size_.empty())
      fail_damaged(format, status != 0 ? "it is cut short, too large or invalid" : "it has no pixels");
  }

  std::string_view decoder() const override { return is_bmp_ ? "BMP, FFmpeg" : "PNM, FFmpeg"; }
  Image samples() override { return samples_; }

 private:
  // FFmpeg would fill in the runs that are missing.
  static void check_length(std::string_view bmp) {
    uint32_t stated = 0;
    bmp.substr(2).copy(reinterpret_cast<char*>(&stated), sizeof stated);
    if (stated > bmp.size() + 2) fail_truncated("BMP");
  }

  void keep(const AVFrame& frame) {
    if (!size_.empty()) return;
    size_ = checked_size(frame.height, frame.width);
    if (frame.format == AV_PIX_FMT_PAL8) return keep_indices(frame);
    constexpr AVPixelFormat kFormats[2][4] = {
        {AV_PIX_FMT_GRAY8, AV_PIX_FMT_YA8, AV_PIX_FMT_RGB24, AV_PIX_FMT_RGBA},
        {AV_PIX_FMT_GRAY16, AV_PIX_FMT_YA16, AV_PIX_FMT_RGB48, AV_PIX_FMT_RGBA64}};
    const AVPixFmtDescriptor& stored = *av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
    const bool is_deep = stored.comp[0].depth > 8;
    layout_ = {stored.nb_components, is_deep ? DType::UInt16 : DType::UInt8};
    const Image rows =
        Image::allocate({size_.height, (size_.width + ffmpeg::Converter::kSlackBytes + 15) / 16 * 16},
                        layout_.channels, layout_.dtype);
    ffmpeg::Converter().convert(frame, kFormats[is_deep ? 1 : 0][layout_.channels - 1], size_.height,
                                size_.width, rows.row(0), static_cast<int>(rows.stride));
    samples_ = rows.part(Rect::all_of(size_));
  }

  void keep_indices(const AVFrame& frame) {
    samples_ = Image::allocate(size_, 1);
    for (int y = 0; y < size_.height; ++y)
      std::memcpy(samples_.row(y), frame.data[0] + int64_t{y} * frame.linesize[0], size_.width);
    const uint8_t* bgra = frame.data[1];
    for (std::array<uint8_t, 4>& colour : palette_.emplace()) {
      colour = {bgra[2], bgra[1], bgra[0], 255};
      bgra += 4;
    }
  }

  bool is_bmp_;
  Image samples_;
};

}  // namespace

std::unique_ptr<Codec> open_with_ffmpeg(std::string_view data, std::string_view format) {
  return std::make_unique<FfmpegCodec>(data, format);
}

}  // namespace headrace::image
