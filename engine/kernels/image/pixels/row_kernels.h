#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::image {

// Kernels may read this far past the end of an input row, and those that say so write as far past their
// output.
inline constexpr size_t kRowSlack = 32;

// Taps laid out for filtering a uint8 row of at most four channels, a group of output pixels at a time.
struct PackedTaps {
  static constexpr int kGroup = 8;
  // Where each pixel's weights stand in its group. Each half of a vector then makes four pixels in a row.
  static constexpr int kOrder[kGroup] = {0, 2, 4, 6, 1, 3, 5, 7};

  // For each output pixel, the byte at which its taps start.
  const int32_t* offsets;
  // For each group, pair of taps and pixel: the two weights, four times over.
  const int16_t* weights;
  int groups;
  int pairs;
  int channels;
  int fraction_bits;
};

// Means and deviations, repeated so that a vector can be loaded at any place below `period`.
struct RepeatedStatistics {
  static constexpr size_t kMaxLanes = 16;

  const float* mean;
  const float* deviation;
  size_t period;  // a multiple of the channels, and at least kMaxLanes
};

// The inner loops, for the best instruction set of this CPU. All sets give the same bits.
struct RowKernels {
  // Writes into the slack.
  void (*filter_across)(const uint8_t* row, const PackedTaps& taps, uint8_t* out);
  // The weighted sum of an even number of rows. Writes into the slack.
  void (*filter_down)(const uint8_t* const* rows, const int16_t* weights, int taps, int fraction_bits,
                      size_t count, uint8_t* out);
  void (*filter_down_floats)(const float* const* rows, const float* weights, int taps, size_t count,
                             float* out);

  // Reverses the order of the pixels.
  void (*mirror)(const uint8_t* row, size_t pixels, size_t pixel_bytes, uint8_t* out);

  // With `bypass_cache`, finish_bypass must follow before another thread reads the output.
  void (*normalize)(const uint8_t* row, size_t count, const RepeatedStatistics&, bool bypass_cache,
                    float* out);
  void (*normalize_floats)(const float* row, size_t count, const RepeatedStatistics&, bool bypass_cache,
                           float* out);
  void (*finish_bypass)();
};

const RowKernels& row_kernels();

}  // namespace headrace::image
