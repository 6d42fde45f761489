#pragma once

#include <array>
#include <optional>

#include "core/data/tensor.h"
#include "inspect/field_hints.h"
#include "ui/samples/figure.h"

// From tensors to figures.
namespace headrace::ui {

// A view of a tensor as height, width and channels, whichever order its axes are in. For a stack of images,
// it is the first.
struct Pixels {
  // Returns nothing unless the tensor has two axes, or a few channels as its first or last axis.
  static std::optional<Pixels> of(const Tensor& tensor);

  double at(int64_t y, int64_t x, int64_t channel = 0) const;
  QSize size() const { return {static_cast<int>(width), static_cast<int>(height)}; }

  Tensor tensor;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 1;
  bool channels_first = false;
};

// Chooses 0 to 1, -1 to 1 or 0 to 255 if the values fit, and otherwise their own range. All pictures and
// channels share it, so that a darker picture looks darker and none is tinted.
Levels levels_of(const std::vector<Pixels>& pictures);

Figure picture_of(const Pixels& pixels, const Levels& levels);
// `sheet` is a contact sheet of some of `frames` frames.
Figure picture_of_sheet(const Pixels& sheet, const Levels& levels, int64_t frames);
// Decodes an image, a video or a sound with the engine's decoders. Returns nothing if they refuse it.
std::vector<Figure> figures_of_file(std::string_view bytes);
// Rows of x, y and perhaps visibility. Each keypoint of an object has its own colour, so that left and right
// can be told apart.
std::vector<Figure::Point> keypoints_of(const Tensor& keypoints, QSize picture);

// Index 0 is left clear and 255, the usual mark for "ignore", is white.
QImage mask_image(const Pixels& indices);
Figure picture_of_mask(const Pixels& indices);
// Returns the sound's waveform and spectrogram. `rate` is 0 if it is not known.
std::vector<Figure> figures_of_sound(const Tensor& samples, int rate);
// The tensor's shape is [frames, bands]. Power is shown in decibels.
Figure spectrogram_of(const Tensor& frames);

}  // namespace headrace::ui
