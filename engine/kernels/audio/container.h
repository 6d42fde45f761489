#pragma once

#include <string_view>

namespace headrace::audio {

struct Container {
  std::string_view name;  // such as "WAV"
  std::string_view data;  // without a leading ID3 tag
  bool needs_ffmpeg = false;
};

// Identifies the format. Throws Error for other formats, and for files that libsndfile would silently read
// only in part.
Container checked_container(std::string_view data);

}  // namespace headrace::audio
