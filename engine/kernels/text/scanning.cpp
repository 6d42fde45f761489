#include "kernels/text/scanning.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/text/scanning.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/text/letters.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::scan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWindow = 64;

// A bit for each of 64 letters that, as a signed number, is equal to `letter`, or else is below it.
template <bool kBelow = false>
HWY_INLINE uint64_t bits_where(const char* at, char letter) {
  const auto wanted = static_cast<int8_t>(letter);
  uint64_t bits = 0;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128  // Highway has no SSE2 target before version 1.0.4
#pragma GCC unroll 4
  for (size_t first = 0; first < kWindow; first += sizeof(Letters)) {
    const Letters letters = letters_at(at + first);
    bits |= uint64_t{bits_of(kBelow ? letters < wanted : letters == wanted)} << first;
  }
#else
  const hn::CappedTag<int8_t, kWindow> tag;
#pragma GCC unroll 4
  for (size_t first = 0; first < kWindow; first += hn::Lanes(tag)) {
    const auto letters = hn::LoadU(tag, reinterpret_cast<const int8_t*>(at + first));
    uint64_t part = 0;
    hn::StoreMaskBits(tag,
                      kBelow ? hn::Lt(letters, hn::Set(tag, wanted)) : hn::Eq(letters, hn::Set(tag, wanted)),
                      reinterpret_cast<uint8_t*>(&part));
    bits |= part << first;
  }
#endif
  return bits;
}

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
    count += __builtin_popcountll(bits_where(text.data(), letter));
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
    const uint64_t spaces =
        bits_where(window, ' ') | (bits_where<true>(window, '\r' + 1) & ~bits_where<true>(window, '\t'));
    out = list_bits(spaces & first_bits(text.size() - at), base + at + 1, out);
  }
  return out;
}

bool split_plain_row(const char* row, CsvRowShape shape, uint32_t base, uint32_t* out) {
  const uint32_t* const last = out + shape.width - 1;
  // What the window before leaves to this one.
  uint64_t in_quotes = 0;  // all ones if so
  uint64_t may_open = 1;
  uint64_t has_closed = 0;
  for (++base;; row += kWindow, base += kWindow) {
    uint64_t delimiters = bits_where(row, shape.delimiter);
    const uint64_t line_ends = bits_where(row, '\n') | bits_where(row, '\r');
    const uint64_t line_end = line_ends & -line_ends;
    const uint64_t quotes = bits_where(row, shape.quote) & (line_end - 1);
    if ((quotes | in_quotes | has_closed) != 0) {
      const uint64_t inside = running_parity(quotes) ^ in_quotes;
      const uint64_t opening = quotes & inside;
      const uint64_t closing = quotes & ~inside;
      delimiters &= ~inside;
      if ((opening & ~((delimiters | closing) << 1 | may_open)) != 0 || (line_end & inside) != 0 ||
          ((closing << 1 | has_closed) & ~(delimiters | opening | line_end)) != 0)
        return false;
      in_quotes = -(inside >> 63);
      has_closed = closing >> 63;
    }
    may_open = delimiters >> 63 | has_closed;
    out = list_bits(delimiters & (line_end - 1), base, out);
    if (out > last) return false;
    if (line_end == 0) continue;
    *out = base + lowest_bit(line_end);
    return out == last;
  }
}

StringEnd end_of_json_string(std::string_view text) {
  uint64_t any_backslashes = 0;
  uint64_t any_high = 0;
  uint64_t starts_escaped = 0;
  for (size_t at = 0; at < text.size(); at += kWindow) {
    const char* window = text.data() + at;
    const uint64_t backslashes = bits_where(window, '\\');
    const uint64_t high = bits_where<true>(window, 0);
    const uint64_t ends = (bits_where(window, '"') | (bits_where<true>(window, ' ') & ~high)) &
                          ~escaped_by(backslashes, starts_escaped);
    any_high |= high;
    if (ends != 0)
      return {window + lowest_bit(ends), (any_backslashes | (backslashes & ~ends & (ends - 1))) != 0,
              any_high != 0};
    any_backslashes |= backslashes;
  }
  return {text.data() + text.size()};
}

}  // namespace headrace::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::scan {

HWY_EXPORT(count_letter);
HWY_EXPORT(find_letters);
HWY_EXPORT(find_spaces);
HWY_EXPORT(split_plain_row);
HWY_EXPORT(end_of_json_string);

int64_t count_letter(std::string_view text, char letter) {
  return HWY_DYNAMIC_DISPATCH(count_letter)(text, letter);
}

uint32_t* find_letters(std::string_view text, char letter, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(find_letters)(text, letter, base, out);
}

uint32_t* find_spaces(std::string_view text, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(find_spaces)(text, base, out);
}

bool split_plain_row(const char* row, CsvRowShape shape, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(split_plain_row)(row, shape, base, out);
}

StringEnd end_of_json_string(std::string_view text) { return HWY_DYNAMIC_DISPATCH(end_of_json_string)(text); }

}  // namespace headrace::scan
#endif
