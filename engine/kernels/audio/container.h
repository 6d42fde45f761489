#pragma once

#include <string_view>

namespace headrace::audio {

struct Container {
  std::string_view name;  // "WAV", "FLAC" or "Ogg"
  std::string_view data;  // without a leading ID3 tag
};

// Throws Error for other formats, and for files of which libsndfile would read a part and say nothing.
Container checked_container(std::string_view data);

}  // namespace headrace::audio
