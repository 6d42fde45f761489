#include "formats/annotations/instance_mask.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace headrace::coco {
namespace {

// An outline is traced on a grid this much finer than the pixels, whose middles then lie between its steps 2
// and 3.
constexpr int64_t kFine = 5;

struct Point {
  int64_t x;
  int64_t y;
};

int64_t nearest(double place) { return static_cast<int64_t>(place + 0.5); }  // NOLINT: pycocotools' rounding
// The first pixel whose middle is past this step of the grid, within 0 to `size`.
int64_t pixel_from(int64_t step, int64_t size) { return std::clamp<int64_t>((step + 2) / kFine, 0, size); }

// The grid row at which an edge passes from the grid column `x` to the next.
int64_t crossing(Point a, Point b, int64_t x) {
  if (std::abs(b.x - a.x) >= std::abs(b.y - a.y)) {
    if (a.x > b.x) std::swap(a, b);
    const double slope = static_cast<double>(b.y - a.y) / static_cast<double>(b.x - a.x);
    const auto row_at = [&](int64_t column) {
      return nearest(static_cast<double>(a.y) + slope * static_cast<double>(column - a.x));
    };
    return std::min(row_at(x), row_at(x + 1));
  }
  if (a.y > b.y) std::swap(a, b);
  const double slope = static_cast<double>(b.x - a.x) / static_cast<double>(b.y - a.y);
  const auto rows = std::views::iota(a.y, b.y + 1);
  const auto is_before = [&](int64_t row) {
    return (nearest(static_cast<double>(a.x) + slope * static_cast<double>(row - a.y)) <= x) == (a.x <= x);
  };
  return a.y + (std::ranges::partition_point(rows, is_before) - rows.begin()) - 1;
}

}  // namespace

void draw_polygon(std::span<const double> coordinates, const Mask& mask) {
  std::vector<Point> corners;
  for (size_t i = 0; i + 1 < coordinates.size(); i += 2)
    corners.push_back({nearest(kFine * coordinates[i]), nearest(kFine * coordinates[i + 1])});

  // Going down a column, each crossing takes it into or out of the polygon.
  std::vector<Point> crossings;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point a = corners[i];
    const Point b = corners[(i + 1) % corners.size()];
    const int64_t end = pixel_from(std::max(a.x, b.x), mask.width);
    for (int64_t column = pixel_from(std::min(a.x, b.x), mask.width); column < end; ++column)
      crossings.push_back({column, pixel_from(crossing(a, b, column * kFine + 2), mask.height)});
  }
  if (crossings.empty()) return;
  std::ranges::sort(crossings, {}, &Point::y);
  const auto [left, right] = std::ranges::minmax(crossings, {}, &Point::x);
  std::vector<uint8_t> inside(right.x - left.x + 1);
  auto next = crossings.begin();
  for (int64_t row = next->y; row < crossings.back().y; ++row) {
    for (; next->y == row; ++next) inside[next->x - left.x] ^= 1;
    uint8_t* out = mask.pixels + row * mask.width + left.x;
    std::ranges::transform(inside, std::span(out, inside.size()), out, std::bit_or());
  }
}

void draw_runs(std::span<const int64_t> runs, const Mask& mask) {
  int64_t place = 0;
  for (size_t run = 0; run < runs.size(); place += runs[run++]) {
    if (run % 2 == 0) continue;
    for (int64_t left = runs[run], row = place % mask.height, column = place / mask.height; left > 0;
         --left) {
      mask.pixels[row * mask.width + column] = 1;
      if (++row < mask.height) continue;
      row = 0;
      ++column;
    }
  }
}

// A letter holds five bits of a signed number, lowest first, and says whether more follow. From the fourth
// run on, the number is the change from the run two before.
std::vector<int64_t> unpack_runs(std::string_view text) {
  constexpr int kMostBits = 35;
  std::vector<int64_t> runs;
  int64_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const int code = letter - '0';
    if (code < 0 || code >= 64 || bits >= kMostBits) fail("counts is not a compressed mask.");
    number += int64_t{code % 32} << bits;
    bits += 5;
    if (code >= 32) continue;
    if (code >= 16) number -= int64_t{1} << bits;
    runs.push_back(number + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    number = bits = 0;
  }
  if (bits > 0) fail("counts ends in the middle of a number.");
  return runs;
}

}  // namespace headrace::coco
