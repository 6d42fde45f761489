#include "kernels/text/scanning.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/text/scanning.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <array>

#include "kernels/text/letters.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::scan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWindow = 64;

// A bit for each of 64 letters that is `one` or `other`, or else below kLeast as an unsigned number.
template <uint8_t kLeast = 0>
HWY_INLINE uint64_t bits_where(const char* at, char one, char other) {
  uint64_t bits = 0;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128  // Highway has no SSE2 target before version 1.0.4
#pragma GCC unroll 4
  for (size_t first = 0; first < kWindow; first += sizeof(Letters)) {
    const Letters letters = letters_at(at + first);
    const Letters found = (letters == static_cast<int8_t>(one)) | (letters == static_cast<int8_t>(other)) |
                          ((letters >= 0) & (letters < static_cast<int8_t>(kLeast)));
    bits |= uint64_t{bits_of(found)} << first;
  }
#else
  const hn::CappedTag<uint8_t, kWindow> tag;
#pragma GCC unroll 4
  for (size_t first = 0; first < kWindow; first += hn::Lanes(tag)) {
    const auto letters = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(at + first));
    auto found = hn::Or(hn::Eq(letters, hn::Set(tag, one)), hn::Eq(letters, hn::Set(tag, other)));
    if constexpr (kLeast > 0)
      found = hn::Or(found, hn::Eq(hn::Min(letters, hn::Set(tag, kLeast - 1)), letters));
    uint64_t part = 0;
    hn::StoreMaskBits(tag, found, reinterpret_cast<uint8_t*>(&part));
    bits |= part << first;
  }
#endif
  return bits;
}

HWY_INLINE uint64_t bits_where(const char* at, char letter) { return bits_where(at, letter, letter); }

HWY_INLINE uint64_t first_bits(size_t count) {
  return count >= kWindow ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

HWY_INLINE uint32_t lowest_bit(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _tzcnt_u64(bits);
#else
  return __builtin_ctzll(bits | uint64_t{1} << 63);
#endif
}

// Writes `base` plus the index of each set bit. It writes several at a time, to have few branches.
HWY_INLINE uint32_t* list_bits(uint64_t bits, uint32_t base, uint32_t* out) {
  uint32_t* const end = out + __builtin_popcountll(bits);
  do {
#pragma GCC unroll 8
    for (int index = 0; index < 8; ++index, bits &= bits - 1) *out++ = base + lowest_bit(bits);
  } while (out < end);
  return end;
}

// Sets each bit that has an odd number of set ones at or below it.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Follows CSV's quotes from window to window.
class QuoteTracker {
 public:
  HWY_INLINE bool is_idle() const { return (in_quotes_ | has_closed_) == 0; }
  // Which letters are within quotes, counting the opening ones.
  HWY_INLINE uint64_t inside(uint64_t quotes) const { return running_parity(quotes) ^ in_quotes_; }

  // Moves on by a window, and returns the letters that are out of place. `separators` are outside quotes.
  HWY_INLINE uint64_t advance(uint64_t quotes, uint64_t inside, uint64_t separators) {
    const uint64_t opening = quotes & inside;
    const uint64_t closing = quotes & ~inside;
    const uint64_t flaws = (opening & ~((separators | closing) << 1 | may_open_)) |
                           ((closing << 1 | has_closed_) & ~(separators | opening));
    in_quotes_ = -(inside >> 63);
    has_closed_ = closing >> 63;
    may_open_ = (separators | closing) >> 63;
    return flaws;
  }

 private:
  uint64_t in_quotes_ = 0;  // all ones if so
  uint64_t has_closed_ = 0;
  uint64_t may_open_ = 1;
};

// Copies a window, with `added` in place of the letters `found`. It copies a whole window after each, so that
// no branch depends on how far the next one is.
template <size_t kLongest>
HWY_INLINE char* copy_replacing(const char* window, size_t size, uint64_t found, const char* added,
                                int64_t added_size, char* out) {
  std::memcpy(out, window, kWindow);
  for (found &= first_bits(size); found != 0; found &= found - 1) {
    const uint32_t index = lowest_bit(found);
    std::memcpy(out + index, added, kLongest);
    out += added_size - 1;
    std::memcpy(out + index + 1, window + index + 1, kWindow);
  }
  return out + size;
}

// Which letters, apart from backslashes, follow an odd run of backslashes. Adding a run's first bit carries
// to the letter after it, and the run is odd if those two places differ in parity. `carry` says whether the
// first letter is escaped, and is set for the next window.
HWY_INLINE uint64_t escaped_by(uint64_t backslashes, uint64_t& carry) {
  constexpr uint64_t kEven = 0x5555555555555555;
  const uint64_t first = carry;
  backslashes &= ~first;
  const uint64_t starts = backslashes & ~(backslashes << 1);
  const uint64_t after_even = backslashes + (starts & kEven);
  const uint64_t after_odd = backslashes + (starts & ~kEven);
  carry = after_odd < backslashes ? 1 : 0;
  return first | (((after_even & ~kEven) | (after_odd & kEven)) & ~backslashes);
}

}  // namespace

int64_t count_letter(std::string_view text, char letter) {
  int64_t count = 0;
  for (; text.size() >= kWindow; text.remove_prefix(kWindow))
    count += __builtin_popcountll(bits_where(&text.front(), letter));
  return count + std::count(text.begin(), text.end(), letter);
}

uint32_t* find_letters(std::string_view text, char letter, uint32_t base, uint32_t* out) {
  for (size_t at = 0; at < text.size(); at += kWindow)
    out = list_bits(bits_where(text.data() + at, letter) & first_bits(text.size() - at), base + at + 1, out);
  return out;
}

uint32_t* find_spaces(std::string_view text, uint32_t base, uint32_t* out) {
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t spaces = bits_where<'\r' + 1>(window, ' ', ' ') ^ bits_where<'\t'>(window, 0, 0);
    out = list_bits(spaces & first_bits(text.size() - at), base + at + 1, out);
  }
  return out;
}

PlainRow split_plain_row(const char* row, const char* end, CsvRowShape shape, uint32_t base, uint32_t* out) {
  const uint32_t* const last = out + shape.width - 1;
  QuoteTracker tracker;
  uint64_t inner_line_ends = 0;
  for (++base; row < end; row += kWindow, base += kWindow) {
    uint64_t delimiters = bits_where(row, shape.delimiter);
    const uint64_t line_ends = bits_where(row, '\n', '\r');
    uint64_t line_end = line_ends & -line_ends;
    const uint64_t quotes = bits_where(row, shape.quote) & ~line_ends;
    if ((quotes & (line_end - 1)) == 0 && tracker.is_idle()) {
      tracker.advance(0, 0, delimiters);
    } else {
      const uint64_t inside = tracker.inside(quotes);
      delimiters &= ~inside;
      line_end = line_ends & ~inside & first_bits(end - row);
      line_end &= -line_end;
      inner_line_ends |= line_ends & (line_end - 1);
      if ((tracker.advance(quotes, inside, delimiters | line_end) & (line_end - 1)) != 0) break;
    }
    out = list_bits(delimiters & (line_end - 1), base, out);
    if (out > last || (line_end != 0 && out < last)) break;
    if (line_end == 0) continue;
    *out = base + lowest_bit(line_end);
    return inner_line_ends == 0 ? PlainRow::OnOneLine : PlainRow::OnSeveralLines;
  }
  return PlainRow::No;
}

int64_t split_plain_rows(std::string_view text, CsvRowShape shape, bool has_returns, int64_t most,
                         uint32_t base, uint32_t* out) {
  const int64_t stride = static_cast<int64_t>(shape.width) + (has_returns ? 1 : 0);
  QuoteTracker tracker;
  uint32_t* end = out;
  int64_t line_end_count = 0;
  for (size_t at = 0; at < text.size() && end < out + most * stride; at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t present = first_bits(text.size() - at);
    const uint64_t line_ends = bits_where(window, '\n', '\r') & present;
    const uint64_t quotes = bits_where(window, shape.quote) & ~line_ends & present;
    uint64_t separators = (bits_where(window, shape.delimiter) & present) | line_ends;
    if (quotes == 0 && tracker.is_idle()) {
      tracker.advance(0, 0, separators);
    } else {
      const uint64_t inside = tracker.inside(quotes);
      separators &= ~inside;
      if ((tracker.advance(quotes, inside, separators) | (line_ends & inside)) != 0) break;
    }
    line_end_count += __builtin_popcountll(line_ends);
    end = list_bits(separators, base + at + 1, end);
  }

  // Every row has the table's width if a line ends wherever one should, and nowhere else.
  const auto letter_before = [&](const uint32_t* offset) { return text[*offset - base - 1]; };
  const int64_t rows = std::min(most, (end - out) / stride);
  for (const uint32_t* rest = out + rows * stride; rest < end; ++rest)
    line_end_count -= letter_before(rest) == shape.delimiter ? 0 : 1;
  bool are_whole = line_end_count == rows * (has_returns ? 2 : 1);
  for (int64_t row = 1; row <= rows; ++row) {
    const uint32_t* last = out + row * stride - 1;
    are_whole &= letter_before(last) == '\n' &&
                 (!has_returns || (last[-1] + 1 == *last && letter_before(last - 1) == '\r'));
  }
  return are_whole ? rows : 0;
}

size_t end_of_plain_rows(std::string_view text, CsvRowShape shape) {
  QuoteTracker tracker;
  size_t end = 0;
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t present = first_bits(text.size() - at);
    const uint64_t quotes = bits_where(window, shape.quote);
    const uint64_t inside = tracker.inside(quotes);
    const uint64_t line_ends = bits_where(window, '\n', '\r') & ~inside & present;
    if ((tracker.advance(quotes, inside, (bits_where(window, shape.delimiter) & ~inside) | line_ends) &
         present) != 0)
      return 0;
    end = line_ends != 0 ? at + kWindow - __builtin_clzll(line_ends) : end;
  }
  return end;
}

StringEnd end_of_json_string(std::string_view text) {
  uint64_t any_backslashes = 0;
  uint64_t starts_escaped = 0;
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t backslashes = bits_where(window, '\\');
    const uint64_t ends = bits_where<' '>(window, '"', '"') & ~escaped_by(backslashes, starts_escaped);
    if (ends != 0)
      return {window + lowest_bit(ends), (any_backslashes | (backslashes & ~ends & (ends - 1))) != 0};
    any_backslashes |= backslashes;
  }
  return {text.data() + text.size()};
}

char* replace_letter(std::string_view text, char letter, std::string_view with, char* out) {
  std::array<char, kLongestReplacement> added{};
  with.copy(added.data(), added.size());
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    out =
        copy_replacing<kLongestReplacement>(window, std::min(kWindow, text.size() - at),
                                            bits_where(window, letter), added.data(), std::ssize(with), out);
  }
  return out;
}

char* undouble(std::string_view text, char letter, char* out) {
  uint64_t odd_so_far = 0;
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t letters = bits_where(window, letter);
    const uint64_t odd = running_parity(letters) ^ odd_so_far;
    out = copy_replacing<0>(window, std::min(kWindow, text.size() - at), letters & ~odd, window, 0, out);
    odd_so_far = -(odd >> 63);
  }
  return out;
}

}  // namespace headrace::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::scan {

HWY_EXPORT(count_letter);
HWY_EXPORT(find_letters);
HWY_EXPORT(find_spaces);
HWY_EXPORT(split_plain_row);
HWY_EXPORT(split_plain_rows);
HWY_EXPORT(end_of_json_string);
HWY_EXPORT(replace_letter);
HWY_EXPORT(undouble);
HWY_EXPORT(end_of_plain_rows);

int64_t count_letter(std::string_view text, char letter) {
  return HWY_DYNAMIC_DISPATCH(count_letter)(text, letter);
}

uint32_t* find_letters(std::string_view text, char letter, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(find_letters)(text, letter, base, out);
}

uint32_t* find_spaces(std::string_view text, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(find_spaces)(text, base, out);
}

PlainRow split_plain_row(const char* row, const char* end, CsvRowShape shape, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(split_plain_row)(row, end, shape, base, out);
}

int64_t split_plain_rows(std::string_view text, CsvRowShape shape, bool has_returns, int64_t most,
                         uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(split_plain_rows)(text, shape, has_returns, most, base, out);
}

size_t end_of_plain_rows(std::string_view text, CsvRowShape shape) {
  return HWY_DYNAMIC_DISPATCH(end_of_plain_rows)(text, shape);
}

char* undouble(std::string_view text, char letter, char* out) {
  return HWY_DYNAMIC_DISPATCH(undouble)(text, letter, out);
}

StringEnd end_of_json_string(std::string_view text) { return HWY_DYNAMIC_DISPATCH(end_of_json_string)(text); }

char* replace_letter(std::string_view text, char letter, std::string_view with, char* out) {
  return HWY_DYNAMIC_DISPATCH(replace_letter)(text, letter, with, out);
}

}  // namespace headrace::scan
#endif
