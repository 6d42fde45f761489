#include "formats/text/json/json_grid.h"

#include <set>

#include "kernels/text/scanning.h"

namespace headrace {
namespace {

// Moves past `expected` if it comes next.
[[gnu::always_inline]] inline bool pass(std::string_view expected, const char*& at, const char* end) {
  if (expected.size() > static_cast<size_t>(end - at)) return false;
  const char* start = std::exchange(at, at + expected.size());
  if (expected.size() > sizeof(Letters)) return std::string_view(start, at) == expected;
  const uint32_t differences = bits_of(letters_at(start) != letters_at(expected.begin()));
  return (differences & ((1U << expected.size()) - 1)) == 0;
}

// The block's last line end stops it at the latest.
[[gnu::always_inline]] inline const char* end_of_word(const char* at) {
  for (;; at += sizeof(Letters)) {
    const Letters letters = letters_at(at);
    const Letters folded = letters | ('{' - '[');
    const uint32_t ends =
        bits_of((letters <= '"') | (letters == ',') | (letters == ':') | (folded == '{') | (folded == '}'));
    if (ends != 0) return at + std::countr_zero(ends);
  }
}

}  // namespace

std::optional<JsonGrid> JsonGrid::of(const TextBlock& block) {
  const std::string_view text = block.text.view();
  JsonGrid grid;
  grid.text_ = text.data();
  grid.rows_ = block.lines;
  // Each value takes more bytes than this with its key, which bounds the memory for a block of blank lines.
  constexpr size_t kShortestMember = 4;
  if (block.ends != LineEnds::Lf || block.lines < 2 || !grid.learn(text.substr(0, text.find('\n') + 1)) ||
      grid.keys_.size() * kShortestMember > text.size() / block.lines || !grid.split(text.end()) ||
      !is_utf8(text))
    return std::nullopt;
  return grid;
}

bool JsonGrid::learn(std::string_view line) try {
  JsonLineParser parser(
      line, [](std::string_view) { return true; }, false);
  const JsonValue& record = parser.parse(line);
  const char* from = line.data();
  for (const JsonValue& member : std::span(&record + 1, record.inside)) {
    if (member.kind >= JsonValue::Kind::List) return false;
    keys_.emplace_back(member.key);
    between_.emplace_back(std::exchange(from, member.raw.end()), member.raw.begin());
  }
  between_.emplace_back(from, line.end());
  return !keys_.empty() && std::set<std::string_view>(keys_.begin(), keys_.end()).size() == keys_.size();
} catch (const Error&) {
  return false;
}

bool JsonGrid::split(const char* end) {
  const size_t width = keys_.size();
  has_escapes_.resize(width);
  bounds_ = std::make_unique<Buffer>(rows_ * width * 2 * sizeof(uint32_t));
  uint32_t* out = bounds();
  const char* const text = text_;  // locals stay in registers
  const std::string_view* const between = between_.data();
  const char* at = text;
  for (int64_t row = rows_; row > 0; --row) {
    for (size_t column = 0; column < width; ++column) {
      if (!pass(between[column], at, end)) return false;
      const char* const start = at;
      if (*at == '"') {
        const scan::StringEnd closing = scan::end_of_short_json_string({at + 1, end});
        if (closing.at >= end || *closing.at != '"') return false;
        if (closing.has_escapes) has_escapes_[column] = 1;
        at = closing.at + 1;
      } else if (at = end_of_word(at); at == start) {
        return false;
      }
      *out++ = static_cast<uint32_t>(start - text);
      *out++ = static_cast<uint32_t>(at - text + 1);
    }
    if (!pass(between[width], at, end)) return false;
  }
  return true;
}

}  // namespace headrace
