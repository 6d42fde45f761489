#include "formats/text/json/json_file.h"

#include <algorithm>

namespace headrace {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";

bool is_blank(std::string_view text) { return text.find_first_not_of(kSpace) == kNowhere; }

size_t closing_quote(std::string_view text, size_t opening) {
  for (size_t at = text.find('"', opening + 1); at != kNowhere; at = text.find('"', at + 1)) {
    if ((at - text.find_last_not_of('\\', at - 1)) % 2 == 1) return at;
  }
  return kNowhere;
}

// The comma or bracket that ends the array's item at `start`.
size_t end_of_item(std::string_view text, size_t start) {
  int64_t depth = 0;
  for (size_t at = start; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      at = closing_quote(text, at);
      if (at == kNowhere) break;
    } else if (depth == 0 && (letter == ',' || letter == ']')) {
      return at;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (depth > 0 && (letter == '}' || letter == ']')) {
      --depth;
    }
  }
  return kNowhere;
}

size_t whole_items(std::string_view text, bool /*last_chance*/) {
  for (size_t start = 0;;) {
    const size_t end = end_of_item(text, start);
    if (end == kNowhere || text[end] != ',') return start;
    start = end + 1;
  }
}

void for_each_item(const TextBlock& block, const JsonRecords::Visit& visit) {
  std::string_view rest = block.text.view();
  int64_t line = block.first_line;
  const auto pass = [&](size_t bytes) {
    line += count_line_ends(rest.substr(0, bytes), block.ends);
    rest.remove_prefix(std::min(bytes, rest.size()));
  };
  for (size_t end = 0; (end = end_of_item(rest, 0)) != kNowhere;) {
    const size_t start = rest.find_first_not_of(kSpace);
    pass(start);
    end -= start;
    if (end > 0) visit(rest.substr(0, rest.find_last_not_of(kSpace, end - 1) + 1), line, nullptr);
    const bool closes = rest[end] == ']';
    pass(end + 1);
    if (!closes) continue;
    if (!is_blank(rest))
      visit({}, line, "more follows the array. A file is one array, or an object on each line.");
    return;
  }
  if (block.ends_file) visit({}, line, "the array never closes. The file may have been cut short.");
}

}  // namespace

JsonRecords::JsonRecords(TextFile& file) {
  const std::string_view start = file.peek(kSampleBytes);
  const size_t bracket = start.find_first_not_of(kSpace);
  if (bracket == kNowhere || start[bracket] != '[') return;
  const size_t first = start.find_first_not_of(kSpace, bracket + 1);
  is_array_ = first != kNowhere && (start[first] == '{' || start[first] == ']');
  if (!is_array_) return;
  file.skip(bracket + 1);
  file.cut_by(whole_items, 1);
  file.forbid_jumps();
}

void JsonRecords::for_each(const TextBlock& block, const Visit& visit) const {
  if (is_array_) return for_each_item(block, visit);
  block.for_each_line([&](std::string_view line, int64_t number) {
    if (!is_blank(line)) visit(line, number, nullptr);
  });
}

}  // namespace headrace
