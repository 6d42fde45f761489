#include "kernels/ffmpeg/library.h"

#include <array>

namespace headrace::ffmpeg {

const Library& av() {
  static const Library functions = [] {
    Library loaded;
    loaded.av_log_set_level(AV_LOG_QUIET);
    return loaded;
  }();
  return functions;
}

std::string message_of(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av().av_strerror(status, text.data(), text.size());
  return text.data();
}

}  // namespace headrace::ffmpeg
