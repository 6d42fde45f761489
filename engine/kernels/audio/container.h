#pragma once

#include <string_view>

namespace headrace::audio {

struct Container {
  std::string_view name;  // "WAV", "FLAC" or "Ogg"
  std::string_view data;  // without a leading ID3 tag
};

// Identifies the format. Throws Error for other formats, and for files that libsndfile would silently read
// only in part.
Container checked_container(std::string_view data);

}  // namespace headrace::audio
