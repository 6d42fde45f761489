#pragma once

#include <optional>
#include <string_view>

#include "core/data/tensor.h"

namespace headrace::audio {

// Samples a second.
inline constexpr int kMinRate = 1'000;
inline constexpr int kMaxRate = 768'000;
// The limit for one decoded sound, which is three hours at 48 kHz.
inline constexpr int64_t kMaxSamples = int64_t{1} << 29;

struct Sound {
  Tensor samples;  // float32[n], the mean of the channels; full scale is 1
  int rate = 0;
};

// Whether it starts as a file of sound does. It loads no library.
bool is_sound_file(std::string_view data);

// At `rate`, or else at the file's own. Throws Error for other formats and for damaged or truncated files.
Sound decode(std::string_view data, std::optional<int> rate = {});

}  // namespace headrace::audio
