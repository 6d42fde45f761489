#pragma once

#include "core/data/tensor.h"

// A stack of pictures as one picture.
namespace headrace::ui {

inline constexpr int64_t kFramesOnASheet = 9;

// Whether it has frames, a height, a width and three channels, with the channels last, second or first.
bool is_clip(const Tensor& tensor);
int64_t frames_in(const Tensor& clip);
// Some evenly spaced frames in rows, small, as float32 [height, width, 3]. The gaps between them are NaN.
Tensor contact_sheet(const Tensor& clip);
// Evenly spaced frames of a video file, as a clip, and how many it has in all. Throws Error.
std::pair<Tensor, int64_t> frames_of_file(std::string_view bytes);

// For masks as [count, height, width]: the number, from 1, of the last one that covers each pixel.
Tensor instance_map(const Tensor& masks);

}  // namespace headrace::ui
