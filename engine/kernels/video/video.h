#pragma once

#include "kernels/ffmpeg/file.h"
#include "kernels/image/pixels/image.h"

namespace headrace::video {

inline constexpr int64_t kMaxFrames = 10'000'000;
inline constexpr int64_t kMaxFramePixels = int64_t{1} << 26;

// One frame, upright. Its pixels become RGB only when they are asked for.
struct Frame {
  image::Size size;
  std::function<image::Image(const image::Rect& region)> pixels;
};

// A video's frames, numbered in the order in which they are shown. It throws Error for a bad file.
class Video {
 public:
  // An MP4 or MOV file has an index. Any other is read through, without decoding, to make one.
  explicit Video(ffmpeg::File file);
  ~Video();

  int64_t frames() const;  // at least 1

  // Calls `visit` for each of `numbers`, which never decrease, with its place among them. All frames have the
  // first one's size. It returns false if there turn out to be fewer frames than the index said; frames()
  // then has their number.
  using Visit = std::function<void(size_t place, const Frame& frame)>;
  bool decode(std::span<const int64_t> numbers, const Visit& visit);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

// Whether it starts as a container of video does. It loads no library.
bool is_video_file(std::string_view data);

}  // namespace headrace::video
