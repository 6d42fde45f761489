#include "core/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace headrace {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(before, previous);
    std::swap(previous, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string three_figures(double value, std::string_view unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

std::string with_point(const std::string& number) {
  return number.find_first_of(".en") == std::string::npos ? number + ".0" : number;
}

}  // namespace

std::string float_text(float number) { return with_point(fmt::to_string(number)); }
std::string float_text(double number) { return with_point(fmt::to_string(number)); }

std::string format_bytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  static constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  double value = static_cast<double>(bytes) / 1024;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, value < 99.95 && value != std::floor(value) ? 1 : 0, kUnits[unit]);
}

std::string format_seconds(double seconds) {
  if (seconds <= 0) return "0 s";
  if (seconds < 1e-6) return three_figures(seconds * 1e9, "ns");
  if (seconds < 1e-3) return three_figures(seconds * 1e6, "µs");
  if (seconds < 1) return three_figures(seconds * 1e3, "ms");
  return three_figures(seconds, "s");
}

std::string format_percent(double share) { return fmt::format("{:.0f}%", share * 100); }

std::string format_count(int64_t count) {
  std::string text = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string count_of(int64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", format_count(count), noun)
                        : fmt::format("{} {}", format_count(count), plural);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string lower_ascii(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string unused_name(const std::string& stem, const std::function<bool(const std::string&)>& is_taken) {
  std::string name = stem;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}_{}", stem, number);
  return name;
}

std::string suggest_name(std::string_view unknown, std::span<const std::string> valid) {
  constexpr size_t kLongestCompared = 64;
  constexpr size_t kMostListed = 12;
  if (valid.empty()) return {};
  const std::string wanted = lower_ascii(unknown.substr(0, kLongestCompared));
  const std::string* nearest = nullptr;
  size_t best = std::numeric_limits<size_t>::max();
  for (const std::string& name : valid) {
    const std::string candidate = lower_ascii(std::string_view(name).substr(0, kLongestCompared));
    size_t distance = edit_distance(wanted, candidate);
    if (wanted.size() >= 4 && candidate.find(wanted) != std::string::npos)
      distance = std::min<size_t>(distance, 2);
    if (distance < best) {
      best = distance;
      nearest = &name;
    }
  }
  if (best <= (wanted.size() + 2) / 3) return fmt::format("Did you mean {}?", *nearest);
  if (valid.size() <= kMostListed) return fmt::format("Choose from: {}.", join(valid, ", "));
  return fmt::format("The nearest is {}.", *nearest);
}

}  // namespace headrace
