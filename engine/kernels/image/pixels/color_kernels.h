#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::image {

// ITU-R BT.601, in 16-bit fixed point.
inline constexpr int kLumaWeights[] = {19595, 38470, 7471};

inline uint8_t luma(const uint8_t* rgb) {
  return (rgb[0] * kLumaWeights[0] + rgb[1] * kLumaWeights[1] + rgb[2] * kLumaWeights[2] + 0x8000) >> 16;
}

// The inner loops of colour changes, for the best instruction set of this CPU. All sets give the same bits,
// and none writes past its output. They may read 32 bytes past a row's end.
struct ColorKernels {
  // Replaces each of `count` levels by the one that is `factor` of the way to it from its base.
  void (*blend_row)(const uint8_t* base, float factor, size_t count, uint8_t* levels);
  // Gives each RGB or RGBA pixel its luma as every colour, and its own alpha. Returns the lumas' total.
  int64_t (*grey_row)(const uint8_t* row, size_t pixels, int channels, uint8_t* out);
  // The mean of each value's 3x3 pixels, in which the middle one counts five times. It reads a pixel beyond
  // each end of the rows.
  void (*smooth_row)(const uint8_t* const (&rows)[3], size_t count, int channels, uint8_t* out);
  // Keeps the bits of `kept`, and toggles those of `toggled` in the levels from `threshold` up. Alpha stays.
  void (*edit_bits_row)(uint8_t kept, uint8_t toggled, uint8_t threshold, size_t count, int channels,
                        uint8_t* levels);
  // Turns the hue of RGB or RGBA pixels by `steps` of the wheel's 256.
  void (*turn_hue_row)(int steps, size_t pixels, int channels, uint8_t* row);
};

const ColorKernels& color_kernels();

}  // namespace headrace::image
