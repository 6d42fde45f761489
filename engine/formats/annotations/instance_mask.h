#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// COCO's spellings of a mask. Each gives the pixels that pycocotools does.
namespace headrace::coco {

inline constexpr double kMaxCoordinate = 1e8;

// Rows of 0 and 1.
struct Mask {
  uint8_t* pixels;
  int64_t height;
  int64_t width;
};

// Sets the pixels inside a polygon, given as x, y, x, y, ...
void draw_polygon(std::span<const double> coordinates, const Mask& mask);
// The runs go down each column in turn, start with one of zeros, and must not pass the mask's end.
void draw_runs(std::span<const int64_t> runs, const Mask& mask);
// The runs in a compressed `counts`. Throws Error if it is malformed.
std::vector<int64_t> unpack_runs(std::string_view text);

}  // namespace headrace::coco
