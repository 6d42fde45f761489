#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "kernels/image/pixels/image.h"

namespace headrace::inspect {

// A perceptual hash: things that look alike differ in few of its bits. It is all zeros for what is too small
// or too plain to be told from others.
using Likeness = std::array<uint64_t, 2>;

// The signs of the lowest frequencies, which resizing, recompressing and brightening keep. The image is
// uint8.
Likeness likeness_of(const image::Image& picture);
// A SimHash of the pairs of words, whatever their case and punctuation.
Likeness likeness_of(std::string_view text);

// Calls `join` with the places of pairs that are alike, enough of them to connect each group.
void find_alike(std::span<const Likeness> all, const std::function<void(size_t, size_t)>& join);

}  // namespace headrace::inspect
