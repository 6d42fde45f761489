#include "formats/annotations/yolo_labels.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "core/error.h"

namespace headrace::yolo {
namespace {

// Labelling tools let a box pass the edge by a little.
constexpr double kMostShare = 1.5;

std::vector<double> numbers_in(std::string_view line) {
  constexpr std::string_view kGaps = " \t\r";
  std::vector<double> numbers;
  for (size_t start = 0; (start = line.find_first_not_of(kGaps, start)) != std::string_view::npos;) {
    const std::string_view word = line.substr(start, line.find_first_of(kGaps, start) - start);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    if (error != std::errc() || end != word.end() || !std::isfinite(numbers.back()))
      fail("{:?} is not a number. A line has a class and numbers with a decimal point, between spaces.",
           word.substr(0, 40));
    start += word.size();
  }
  return numbers;
}

// From a centre and sides, or else around a polygon.
Objects::Box box_of(std::span<const double> shares) {
  if (const double most = std::ranges::max(shares);
      most > kMostShare || std::ranges::min(shares) < 1 - kMostShare)
    fail("its coordinates must be shares of the image's sides, from 0 to 1, but they reach {}.",
         most > kMostShare ? most : std::ranges::min(shares));
  std::array<double, 4> box{shares[0], shares[1], shares[0], shares[1]};
  if (shares.size() == 4) {
    if (std::min(shares[2], shares[3]) < 0) fail("a box's width and height cannot be negative.");
    box = {box[0] - shares[2] / 2, box[1] - shares[3] / 2, box[0] + shares[2] / 2, box[1] + shares[3] / 2};
  }
  for (size_t i = 0; shares.size() > 4 && i < shares.size(); ++i) {
    box[i % 2] = std::min(box[i % 2], shares[i]);
    box[2 + i % 2] = std::max(box[2 + i % 2], shares[i]);
  }
  return {static_cast<float>(box[0]), static_cast<float>(box[1]), static_cast<float>(box[2]),
          static_cast<float>(box[3])};
}

void add_object(Labels& set, std::span<const double> numbers) {
  const double label = numbers[0];
  if (label < 0 || label != std::floor(label) ||
      label >= static_cast<double>(set.classes > 0 ? set.classes : INT32_MAX))
    fail("{} is not a class{}.", label,
         set.classes > 0 ? fmt::format(": they go from 0 to {}", set.classes - 1) : "");
  const auto count = std::ssize(numbers);
  const int64_t with_points = 5 + set.keypoints * set.keypoint_values;
  if (set.keypoints > 0 && count != with_points)
    fail("it has {} numbers, but kpt_shape asks for {}.", count, with_points);
  if (set.keypoints == 0 && (count < 5 || count % 2 == 0))
    fail("it has {} numbers, not a class and then a box's centre, width and height, or a polygon.", count);
  set.boxes.push_back(box_of(numbers.subspan(1, set.keypoints > 0 ? 4 : count - 1)));
  set.labels.push_back(static_cast<int64_t>(label));
  for (int64_t first = 5; first < with_points; first += set.keypoint_values) {
    const bool is_placed = numbers[first] >= 0 && numbers[first + 1] >= 0;
    for (const double value : {numbers[first], numbers[first + 1],
                               set.keypoint_values == 3 ? numbers[first + 2]
                               : is_placed              ? 2.0
                                                        : 0.0})
      set.points.push_back(static_cast<float>(value));
  }
}

}  // namespace

void Labels::add_image(std::string_view text) {
  const size_t before = boxes.size();
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  int number = 0;
  for (size_t start = 0, end = 0; start < text.size();
       start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1)) {
    end = std::min(text.find_first_of("\r\n", start), text.size());
    ++number;
    try {
      if (const std::vector<double> numbers = numbers_in(text.substr(start, end - start)); !numbers.empty())
        add_object(*this, numbers);
    } catch (const Error& error) {
      boxes.resize(before);
      labels.resize(before);
      points.resize(before * keypoints * 3);
      fail("line {}: {}", number, error.what());
    }
  }
  ends.push_back(std::ssize(boxes));
  charge.set(boxes.size() * (sizeof(Box) + sizeof(int64_t)) + points.size() * sizeof(float) +
             ends.size() * sizeof(int64_t));
}

std::string label_path(std::string image) {
  constexpr std::string_view kImages = "/images/";
  if (const size_t folder = image.rfind(kImages); folder != std::string::npos)
    image.replace(folder, kImages.size(), "/labels/");
  return image.substr(0, image.rfind('.')) + ".txt";
}

}  // namespace headrace::yolo
