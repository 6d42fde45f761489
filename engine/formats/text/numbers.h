#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "core/data/dtype.h"

namespace headrace {

// How a file writes numbers.
enum class NumberStyle {
  Point,         // 1234.5
  Either,        // 1234.5 or 1234,5
  GroupedPoint,  // 1234.5 or 1,234.5
  GroupedComma,  // 1234,5 or 1.234,5
};

enum class NumberKind : uint8_t {
  Integer,
  PhoneLike,  // may be a telephone number: +4912345
  Decimal,
  // The next four occur only in the style Either. An unsure one, such as 1.234, would be thousands in the
  // other convention.
  Point,
  UnsurePoint,
  Comma,
  UnsureComma,
  Code,        // digits that a number would not keep: 00123, or too many for int64
  OtherStyle,  // a number only in another style
  Text,
};

NumberKind classify_number(std::string_view text, NumberStyle style);

// Whether a number, stored as float32 and printed to as many places, is what was written.
bool survives_float32(std::string_view text, NumberStyle style);

enum class Stored { Done, NotANumber, NotWhole, TooLarge };

// These write one value of `dtype`, which is not bytes, to `out`. A bool may also be true, yes or their like.
Stored store_number(std::string_view text, NumberStyle style, DType dtype, std::byte* out);
Stored store_number(int64_t value, DType dtype, std::byte* out);
Stored store_number(double value, DType dtype, std::byte* out);
// "is not a number", "does not fit in uint8"
std::string describe(Stored failure, DType dtype);

constexpr bool is_digit(char letter) { return static_cast<unsigned char>(letter - '0') < 10; }

// The form that nearly all numbers have, as in -12.5, read without first looking for its end.
struct PlainNumber {
  static constexpr int kMostDigits = 18;

  uint64_t digits = 0;
  bool negative = false;
  int whole = 0;   // digits before the mark
  int places = 0;  // and after it
  const char* end = nullptr;

  // There must be 8 readable bytes past the digits. A `mark` that is a digit never matches.
  [[gnu::always_inline]] bool scan(const char* at, char mark, char other_mark) {
    negative = *at == '-';
    const char* first = at += negative ? 1 : 0;
    for (; is_digit(*at); ++at) digits = digits * 10 + (*at - '0');
    whole = static_cast<int>(at - first);
    if (*at == mark || *at == other_mark) {
      first = ++at;
      while (take_digits(at) == 8 && at - first <= kMostDigits) {
      }
      places = static_cast<int>(at - first);
      if (places == 0) return false;
    }
    end = at;
    return whole > 0 && whole + places <= kMostDigits;
  }

  // As scan(), for exactly this text.
  [[gnu::always_inline]] bool read(std::string_view text, NumberStyle style) {
    const char mark = style == NumberStyle::GroupedComma ? ',' : '.';
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    return scan(text.data(), mark, style == NumberStyle::Either ? ',' : mark) &&
           end == text.data() + text.size();
  }

  // As read(), for a whole number of up to 16 digits, and with no branch on the size of a shorter one than 9.
  [[gnu::always_inline]] bool read_whole(std::string_view text) {
    negative = *text.data() == '-';
    end = text.data() + text.size();
    const char* first = text.data() + (negative ? 1 : 0);
    whole = static_cast<int>(end - first);
    if (static_cast<unsigned>(whole - 1) < 8) [[likely]]
      return add_digits(first, whole);
    return whole > 8 && whole <= 16 && add_digits(first, whole - 8) && add_digits(end - 8, 8);
  }

  // Each conversion returns false if it cannot guarantee the nearest value.
  bool to(int64_t& value) const {
    value = negative ? -static_cast<int64_t>(digits) : static_cast<int64_t>(digits);
    return places == 0;
  }
  bool to(double& value) const {
    if (digits <= uint64_t{1} << 53) {
      value = signed_digits() / static_cast<double>(kTens[places]);
      return true;
    }
    // The quotient is within half an ulp of a wider type, so it is enough that its neighbours round alike.
    constexpr long double kUlp = std::numeric_limits<long double>::epsilon();
    const long double size = static_cast<long double>(static_cast<int64_t>(digits)) / kTens[places];
    const auto above = static_cast<double>(size * (1 + 2 * kUlp));
    value = std::copysign(above, signed_digits());
    return above == static_cast<double>(size * (1 - 2 * kUlp));
  }
  bool to(float& value) const {
    // The double is within three ulps of the true value, so it rounds to the same float unless it is that
    // close to a tie.
    constexpr uint64_t kTie = uint64_t{1} << 28;
    const double wide = signed_digits() * kTenths[places];
    value = static_cast<float>(wide);
    return (std::bit_cast<uint64_t>(wide) & (2 * kTie - 1)) - (kTie - 4) > 8;
  }

  // As survives_float32(), which it calls on its `text` only if it has too many digits for a double.
  bool fits_float32(std::string_view text, NumberStyle style) const {
    if (digits < 1'000'000) return true;
    if (digits >= 100'000'000'000'000) return survives_float32(text, style);
    const auto size = static_cast<double>(static_cast<int64_t>(digits));
    const double narrow = static_cast<float>(size * kTenths[places]);
    return std::abs(narrow * static_cast<double>(kTens[places]) - size) < 0.5;
  }
  // Whether it has a leading zero, which a number would not keep. Its text starts at `first`.
  bool is_code(const char* first) const {
    return (static_cast<int>(first[negative ? 1 : 0] == '0') & static_cast<int>(whole > 1)) !=
           0;  // no branch
  }

 private:
  static constexpr auto kTens = [] {
    std::array<int64_t, kMostDigits + 1> tens{1};
    for (size_t power = 1; power < tens.size(); ++power) tens[power] = tens[power - 1] * 10;
    return tens;
  }();

  static constexpr auto kTenths = [] {
    std::array<double, kMostDigits + 1> tenths{};
    for (size_t power = 0; power < tenths.size(); ++power)
      tenths[power] = 1 / static_cast<double>(kTens[power]);
    return tenths;
  }();

  // Signs are unpredictable, so this has no branch. It also keeps the sign of -0.
  double signed_digits() const {
    const auto size = static_cast<double>(static_cast<int64_t>(digits));
    return std::bit_cast<double>(std::bit_cast<uint64_t>(size) | (static_cast<uint64_t>(negative) << 63));
  }

  static constexpr uint64_t kEach = 0x0101010101010101;

  // Eight letters, each less '0'.
  static uint64_t word_at(const char* at) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    return word ^ (kEach * '0');
  }
  static uint64_t non_digits(uint64_t word) { return ((word + kEach * (0x80 - 10)) | word) & (kEach * 0x80); }
  static uint64_t value_of(uint64_t word) {
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffff;
    return word * (10000 * 0x100000000 + 1) >> 32;
  }

  // Returns whether the next `count` letters, from 1 to 8, are all digits.
  [[gnu::always_inline]] bool add_digits(const char* at, int count) {
    const uint64_t word = word_at(at) << (64 - 8 * count);
    digits = digits * 100'000'000 + value_of(word);
    return non_digits(word) == 0;
  }

  // Reads up to eight digits at once, with no branch on how many there are.
  [[gnu::always_inline]] int take_digits(const char*& at) {
    const uint64_t word = word_at(at);
    const int count = std::countr_zero(non_digits(word)) / 8;
    if (count == 0) return 0;
    digits = digits * kTens[count] + value_of(word << (64 - 8 * count));
    at += count;
    return count;
  }
};

// Classifies a scanned number whose text starts at `first`.
inline NumberKind classify_number(const PlainNumber& number, const char* first, NumberStyle style) {
  if (number.is_code(first)) return NumberKind::Code;
  first += number.negative ? 1 : 0;
  if (number.places == 0) return NumberKind::Integer;
  if (style != NumberStyle::Either) return NumberKind::Decimal;
  const bool unsure = number.places == 3 && number.whole <= 3 && *first != '0';
  if (first[number.whole] == '.') return unsure ? NumberKind::UnsurePoint : NumberKind::Point;
  return unsure ? NumberKind::UnsureComma : NumberKind::Comma;
}

}  // namespace headrace
