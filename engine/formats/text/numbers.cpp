#include "formats/text/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cassert>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"
#include "formats/typed_fields.h"

namespace headrace {
namespace {

constexpr std::string_view kTypographicMinus = "\u2212";

size_t leading_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// The length of the thousands separator that `text` starts with, or 0.
size_t separator_at(std::string_view text, char usual) {
  if (text.starts_with(usual)) return 1;
  for (const std::string_view other : {" ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (text.starts_with(other)) return other.size();
  }
  return 0;
}

// Respells the number as C writes it. Text that is not a number stays something that is not one.
std::string_view c_spelling(std::string_view text, NumberStyle style, std::string& scratch) {
  const size_t sign = text.starts_with(kTypographicMinus)              ? kTypographicMinus.size()
                      : text.starts_with('+') || text.starts_with('-') ? 1
                                                                       : 0;
  if (style == NumberStyle::Point && (sign == 0 || text.front() == '-')) return text;
  scratch = sign > 0 && text.front() != '+' ? "-" : "";
  text.remove_prefix(sign);
  if (text.starts_with('-')) return {};

  const size_t head = leading_digits(text);
  const bool grouped = style >= NumberStyle::GroupedPoint && head >= 1 && head <= 3 && text.front() != '0';
  scratch += text.substr(0, head);
  text.remove_prefix(head);
  for (size_t gap = 0; grouped &&
                       (gap = separator_at(text, style == NumberStyle::GroupedPoint ? ',' : '.')) > 0 &&
                       leading_digits(text.substr(gap)) == 3;) {
    scratch += text.substr(gap, 3);
    text.remove_prefix(gap + 3);
  }
  if (style == NumberStyle::GroupedComma && text.starts_with('.')) return {};
  if (text.starts_with(',') && (style == NumberStyle::Either || style == NumberStyle::GroupedComma)) {
    scratch += '.';
    text.remove_prefix(1);
  }
  return scratch += text;
}

template <typename Float>
Stored parse_float(std::string_view text, Float& value) {
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || error == std::errc::invalid_argument || end != text.data() + text.size())
    return Stored::NotANumber;
  return std::isinf(value) && text.find_first_of("iI") == std::string_view::npos ? Stored::TooLarge
                                                                                 : Stored::Done;
}

Stored parse_integer(std::string_view text, int64_t& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return Stored::NotANumber;
  return error == std::errc() ? Stored::Done : Stored::TooLarge;
}

std::optional<bool> truth_of(std::string_view text) {
  const std::string word = lower_ascii(text.substr(0, 8));
  if (word == "true" || word == "t" || word == "yes" || word == "y") return true;
  if (word == "false" || word == "f" || word == "no" || word == "n") return false;
  return std::nullopt;
}

template <typename T>
Stored put(T value, std::byte* out) {
  std::memcpy(out, &value, sizeof value);
  return Stored::Done;
}

bool is_number(std::string_view text, NumberStyle style) {
  std::string scratch;
  double value = 0;
  return parse_float(c_spelling(text, style, scratch), value) != Stored::NotANumber;
}

}  // namespace

NumberKind classify_number(std::string_view text, NumberStyle style) {
  constexpr size_t kLongest = 800;  // more than any double needs
  if (text.empty() || text.size() > kLongest) return NumberKind::Text;
  if (const char first = static_cast<char>(text.front() | 0x20);
      first >= 'a' && first <= 'z' && first != 'n' && first != 'i')
    return NumberKind::Text;
  if (!is_number(text, style)) {
    return is_digit(text.back()) &&
                   (is_number(text, NumberStyle::GroupedPoint) || is_number(text, NumberStyle::GroupedComma))
               ? NumberKind::OtherStyle
               : NumberKind::Text;
  }
  std::string scratch;
  const std::string_view plain = c_spelling(text, style, scratch);
  const std::string_view size = plain.substr(plain.starts_with('-') ? 1 : 0);
  const size_t whole = leading_digits(size);
  if (whole > 1 && size.front() == '0') return NumberKind::Code;
  if (int64_t value = 0; whole == size.size()) {
    constexpr size_t kShortestDialled = 7;
    if (parse_integer(plain, value) != Stored::Done) return NumberKind::Code;
    return text.front() == '+' && whole >= kShortestDialled ? NumberKind::PhoneLike : NumberKind::Integer;
  }
  if (style != NumberStyle::Either || size[whole] != '.') return NumberKind::Decimal;
  const bool unsure = whole >= 1 && whole <= 3 && size.front() != '0' && size.size() == whole + 4 &&
                      leading_digits(size.substr(whole + 1)) == 3;
  if (text.find(',') == std::string_view::npos) return unsure ? NumberKind::UnsurePoint : NumberKind::Point;
  return unsure ? NumberKind::UnsureComma : NumberKind::Comma;
}

bool survives_float32(std::string_view text, NumberStyle style) {
  std::string scratch;
  text = c_spelling(text, style, scratch);
  double wide = 0;
  if (parse_float(text, wide) != Stored::Done) return false;
  const double narrow = static_cast<float>(wide);
  if (narrow == wide || std::isnan(wide)) return true;

  // The error must be under half a unit of the last digit.
  const size_t end = std::min(text.find_first_of("eE"), text.size());
  std::string_view power = text.substr(std::min(end + 1, text.size()));
  if (power.starts_with('+')) power.remove_prefix(1);
  int exponent = 0;
  std::from_chars(power.data(), power.data() + power.size(), exponent);
  const size_t places = end - std::min(text.find('.'), end - 1) - 1;
  return narrow != 0 && 2 * std::abs(narrow - wide) < std::pow(10.0, exponent - static_cast<double>(places));
}

Stored store_number(std::string_view text, NumberStyle style, DType dtype, std::byte* out) {
  if (dtype == DType::Bool) {
    if (const auto truth = truth_of(text)) return put(*truth, out);
  }
  std::string scratch;
  text = c_spelling(text, style, scratch);
  if (dtype == DType::Float32) {  // not by way of a double, which would round twice
    float value = 0;
    const Stored parsed = parse_float(text, value);
    return parsed == Stored::Done ? put(value, out) : parsed;
  }
  if (!is_float(dtype)) {
    int64_t value = 0;
    const size_t mark = text.find('.');
    const bool only_zeros =
        mark != std::string_view::npos && text.find_first_not_of('0', mark + 1) == std::string_view::npos;
    const Stored parsed = parse_integer(only_zeros ? text.substr(0, mark) : text, value);
    if (parsed != Stored::NotANumber)
      return parsed == Stored::Done ? store_number(value, dtype, out) : parsed;
  }
  double value = 0;
  const Stored parsed = parse_float(text, value);
  return parsed == Stored::Done ? store_number(value, dtype, out) : parsed;
}

Stored store_number(int64_t value, DType dtype, std::byte* out) {
  if (dtype == DType::Float32) return put(static_cast<float>(value), out);
  if (is_float(dtype)) return store_number(static_cast<double>(value), dtype, out);
  return store_integer(dtype, value, out) ? Stored::Done : Stored::TooLarge;
}

Stored store_number(double value, DType dtype, std::byte* out) {
  if (is_float(dtype)) return store_float(dtype, value, out) ? Stored::Done : Stored::TooLarge;
  if (value != std::floor(value)) return Stored::NotWhole;
  return std::abs(value) < 0x1p63 ? store_number(static_cast<int64_t>(value), dtype, out) : Stored::TooLarge;
}

std::string describe(Stored failure, DType dtype) {
  assert(failure != Stored::Done);
  if (dtype == DType::Bool) return "is not true or false";
  if (failure == Stored::TooLarge) return "does not fit in " + std::string(name_of(dtype));
  return failure == Stored::NotWhole ? "is not a whole number" : "is not a number";
}

}  // namespace headrace
