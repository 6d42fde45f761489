#pragma once

#include <functional>

#include <array>
#include "kernels/ffmpeg/library.h"

namespace headrace::ffmpeg {

// Turns packets into frames, on the calling thread.
class Decoder {
 public:
  // The parameters come from `stream`, unless that is null. Throws Error if FFmpeg lacks the codec.
  Decoder(AVCodecID id, const AVStream* stream, int64_t most_pixels = INT_MAX);

  AVCodecContext& context() const { return *context_; }

  // Visits the frames that are finished. A null packet finishes them all, and leaves the decoder ready for
  // another key frame. Returns FFmpeg's status.
  int decode(const AVPacket* packet, const std::function<void(const AVFrame&)>& visit);

 private:
  Owned<AVCodecContext> context_;
  Owned<AVFrame> frame_ = owned(av().av_frame_alloc());
};

// Converts a frame's pixels to another format, by the frame's own colour matrix and range.
class Converter {
 public:
  // Each row of `out` needs this much room after it.
  static constexpr int kSlackBytes = 128;

  void convert(const AVFrame& frame, AVPixelFormat format, int height, int width, uint8_t* out, int stride);

 private:
  std::array<int, 8> settings_{};
  Owned<SwsContext> scaler_;
};

}  // namespace headrace::ffmpeg
