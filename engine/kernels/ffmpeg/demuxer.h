#pragma once

#include "kernels/ffmpeg/file.h"
#include "kernels/ffmpeg/library.h"

namespace headrace::ffmpeg {

// The packets of a file's first stream of video or of sound. It opens no other file, whatever this one names.
class Demuxer {
 public:
  // Throws Error if there is no such stream. `file` must outlive it.
  Demuxer(const File& file, AVMediaType type);
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;

  AVStream& stream() const { return *stream_; }
  bool is(std::string_view format) const {
    return std::string_view(format_->iformat->name).starts_with(format);
  }

  // Null at the end. Throws Error if the file is damaged or, unless it has sought, ends early.
  Owned<AVPacket> next();
  // Goes to a key frame at or before this time, if it can.
  bool seek(int64_t time);

  // Throws "cannot decode the video: `reason`."
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  static int read(void* self, uint8_t* out, int size);
  static int64_t move(void* self, int64_t distance, int whence);
  void check(int status) const;
  void check_length() const;

  const File& file_;
  AVMediaType type_;
  int64_t offset_ = 0;
  std::exception_ptr failure_;  // an exception must not pass through C
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> format_;
  AVStream* stream_ = nullptr;
  double seconds_read_ = 0;
};

}  // namespace headrace::ffmpeg
