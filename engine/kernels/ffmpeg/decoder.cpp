#include "kernels/ffmpeg/decoder.h"

namespace headrace::ffmpeg {

Decoder::Decoder(AVCodecID id, const AVStream* stream, int64_t most_pixels) {
  const AVCodec* codec = av().avcodec_find_decoder(id);
  if (codec == nullptr) fail("this FFmpeg cannot decode the file's codec ({}).", av().avcodec_get_name(id));
  context_ = owned(av().avcodec_alloc_context3(codec));
  int status = 0;
  if (stream != nullptr) {
    status = av().avcodec_parameters_to_context(context_.get(), stream->codecpar);
    context_->pkt_timebase = stream->time_base;
  }
  context_->thread_count = 1;
  context_->max_pixels = most_pixels;
  if (status >= 0) status = av().avcodec_open2(context_.get(), codec, nullptr);
  if (status < 0)
    fail("the file's {} header is damaged, or past the limits ({}).", codec->name, message_of(status));
}

int Decoder::decode(const AVPacket* packet, const std::function<void(const AVFrame&)>& visit) {
  int status = av().avcodec_send_packet(context_.get(), packet);
  while (status >= 0 && (status = av().avcodec_receive_frame(context_.get(), frame_.get())) >= 0)
    visit(*frame_);
  if (packet == nullptr) av().avcodec_flush_buffers(context_.get());
  return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

void Converter::convert(const AVFrame& frame, AVPixelFormat format, int height, int width, uint8_t* out,
                        int stride) {
  const std::array<int, 8> settings{frame.width,       frame.height, frame.format, frame.colorspace,
                                    frame.color_range, format,       height,       width};
  if (!scaler_ || settings != settings_) {
    settings_ = settings;
    const auto from = static_cast<AVPixelFormat>(frame.format);
    scaler_.reset(av().sws_getContext(frame.width, frame.height, from, width, height, format, SWS_BILINEAR,
                                      nullptr, nullptr, nullptr));
    if (!scaler_) fail("FFmpeg cannot convert this file's pixels.");
    const AVPixFmtDescriptor& stored = *av().av_pix_fmt_desc_get(from);
    if (stored.nb_components >= 3 && (stored.flags & AV_PIX_FMT_FLAG_RGB) == 0) {
      const int* matrix = av().sws_getCoefficients(frame.colorspace);
      const bool is_full =
          frame.color_range == AVCOL_RANGE_JPEG || std::string_view(stored.name).starts_with("yuvj");
      av().sws_setColorspaceDetails(scaler_.get(), matrix, is_full ? 1 : 0, matrix, 1, 0, 1 << 16, 1 << 16);
    }
  }
  const std::array<uint8_t*, 4> planes{out};
  const std::array<int, 4> strides{stride};
  if (av().sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
                     strides.data()) < 0)
    fail("FFmpeg cannot convert this file's pixels.");
}

}  // namespace headrace::ffmpeg
