#include "pipeline/document/literal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace headrace {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Without a plus sign or the underscores that group digits, which from_chars does not know.
std::string bare(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool groups =
        text[at] == '_' && at > 0 && at + 1 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]);
    if (!groups) result += text[at];
  }
  return result;
}

template <typename T, typename... Format>
std::optional<T> parse_whole(std::string_view text, Format... format) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, format...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> parse_digits(std::string_view text) {
  return text.starts_with("0x") ? parse_whole<int64_t>(text.substr(2), 16) : parse_whole<int64_t>(bare(text));
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text) {
  if (const auto exact = parse_digits(text)) return exact;
  const auto number = parse_number(text);
  if (number && std::abs(*number) <= 0x1p53 && *number == std::floor(*number))
    return static_cast<int64_t>(*number);
  return std::nullopt;
}

std::optional<double> parse_number(std::string_view text) {
  const std::string plain = bare(text);
  const bool negative = plain.starts_with('-');
  const std::string_view size = std::string_view(plain).substr(negative ? 1 : 0);
  if (size == "NaN" || lower_ascii(size) == ".nan") return std::numeric_limits<double>::quiet_NaN();
  if (size == "Infinity" || lower_ascii(size) == ".inf")
    return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  if (size.empty() || !(is_digit(size[0]) || size[0] == '.')) return std::nullopt;
  return parse_whole<double>(plain);
}

std::optional<int64_t> parse_size(std::string_view text) {
  const size_t digits = text.find_last_of("0123456789") + 1;
  double size = parse_number(text.substr(0, digits)).value_or(0);
  std::string unit = lower_ascii(text.substr(digits));
  std::erase(unit, ' ');
  if (!unit.empty() && unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit.front()) + 1;
    const std::string rest = unit.substr(1);
    if (power == 0 || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
    size *= std::pow(rest == "b" ? 1000 : 1024, power);
  }
  return size >= 1 && size < 0x1p62 ? std::optional(static_cast<int64_t>(size)) : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_ascii(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

Literal literal_of(const Value& scalar) {
  const std::string_view text = scalar.text;
  if (scalar.quoted) return text;
  if (const std::string word = lower_ascii(text); word == "true" || word == "false") return word == "true";
  if (const auto integer = parse_digits(text)) return *integer;
  if (const auto number = parse_number(text)) return *number;
  return text;
}

}  // namespace headrace
