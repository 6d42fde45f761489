#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>

#include "core/late_library.h"

namespace headrace::ffmpeg {

// FFmpeg's functions. Its structures change with each major version, so only the version that was built
// against is loaded.
struct Library {
  template <typename Function>
  static Function* load(const char* name) {
    return library_function<Function>(
        std::string_view(name).starts_with("sws_")
            ? "libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR)
            : "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
        name,
        "this file needs FFmpeg. Install it, as with `apt install ffmpeg`. Headrace uses its "
        "libavformat " AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR));
  }

  HEADRACE_FUNCTION(av_frame_alloc);
  HEADRACE_FUNCTION(av_frame_free);
  HEADRACE_FUNCTION(av_free);
  HEADRACE_FUNCTION(av_log_set_level);
  HEADRACE_FUNCTION(av_malloc);
  HEADRACE_FUNCTION(av_new_packet);
  HEADRACE_FUNCTION(av_packet_alloc);
  HEADRACE_FUNCTION(av_packet_free);
  HEADRACE_FUNCTION(av_pix_fmt_desc_get);
  HEADRACE_FUNCTION(av_read_frame);
  HEADRACE_FUNCTION(av_seek_frame);
  HEADRACE_FUNCTION(av_strdup);
  HEADRACE_FUNCTION(av_strerror);
  HEADRACE_FUNCTION(avcodec_alloc_context3);
  HEADRACE_FUNCTION(avcodec_find_decoder);
  HEADRACE_FUNCTION(avcodec_flush_buffers);
  HEADRACE_FUNCTION(avcodec_free_context);
  HEADRACE_FUNCTION(avcodec_get_name);
  HEADRACE_FUNCTION(avcodec_open2);
  HEADRACE_FUNCTION(avcodec_parameters_to_context);
  HEADRACE_FUNCTION(avcodec_receive_frame);
  HEADRACE_FUNCTION(avcodec_send_packet);
  HEADRACE_FUNCTION(avformat_alloc_context);
  HEADRACE_FUNCTION(avformat_close_input);
  HEADRACE_FUNCTION(avformat_find_stream_info);
  HEADRACE_FUNCTION(avformat_index_get_entries_count);
  HEADRACE_FUNCTION(avformat_index_get_entry);
  HEADRACE_FUNCTION(avformat_open_input);
  HEADRACE_FUNCTION(avio_alloc_context);
  HEADRACE_FUNCTION(avio_context_free);
  HEADRACE_FUNCTION(sws_freeContext);
  HEADRACE_FUNCTION(sws_getCoefficients);
  HEADRACE_FUNCTION(sws_getContext);
  HEADRACE_FUNCTION(sws_scale);
  HEADRACE_FUNCTION(sws_setColorspaceDetails);
};

// Loads it on first use. Throws Error if it is not installed.
const Library& av();

struct Free {
  void operator()(AVFrame* frame) const { av().av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av().av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { av().avcodec_free_context(&codec); }
  void operator()(AVFormatContext* format) const { av().avformat_close_input(&format); }
  void operator()(SwsContext* scaler) const { av().sws_freeContext(scaler); }
  void operator()(AVIOContext* io) const {
    av().av_free(io->buffer);
    av().avio_context_free(&io);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Free>;

template <typename T>
Owned<T> owned(T* made) {
  if (made == nullptr) throw std::bad_alloc();
  return Owned<T>(made);
}

std::string message_of(int status);

}  // namespace headrace::ffmpeg
