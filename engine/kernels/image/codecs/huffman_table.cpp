#include "kernels/image/codecs/huffman_table.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace headrace::image {

void HuffmanTable::build(std::span<const uint8_t, 16> counts, const uint8_t* values, Use use) {
  constexpr int kSixteenZeros = 0xF0;
  size_t filled = 0;
  const auto fill = [&](size_t count, Symbol symbol) {
    std::fill_n(bits_.begin() + filled, count, symbol.bits);
    std::fill_n(advances_.begin() + filled, count, symbol.advance);
    std::fill_n(masks_.begin() + filled, count, symbol.mask);
    filled += count;
  };
  end_code_[0] = end_index_[0] = 0;
  for (int length = 1; length <= 16; ++length) {
    end_code_[length] = 2 * end_code_[length - 1] + counts[length - 1];
    end_index_[length] = end_index_[length - 1] + counts[length - 1];
    assert(end_code_[length] <= 1 << length && end_index_[length] <= 256);

    for (int index = end_index_[length - 1]; index < end_index_[length]; ++index) {
      const bool ends_block = use != Use::Dc && (values[index] & 15) == 0 && values[index] != kSixteenZeros;
      const int magnitude_bits =
          ends_block && use == Use::ProgressiveAc ? values[index] >> 4 : values[index] & 15;
      const Symbol symbol{static_cast<uint8_t>(length + magnitude_bits),
                          static_cast<uint8_t>(ends_block ? kBlockSize : (values[index] >> 4) + 1),
                          static_cast<uint16_t>((1 << magnitude_bits) - 1)};
      in_code_order_[index] = symbol;
      if (length <= kSymbolBits) fill(size_t{1} << (kSymbolBits - length), symbol);
    }
  }
  fill(bits_.size() - filled, {});
}

HuffmanTable::Symbol HuffmanTable::long_symbol(uint64_t coming) const {
  for (int length = kSymbolBits + 1; length <= 16; ++length) {
    const auto code = static_cast<int>(coming >> (64 - length));
    if (code < end_code_[length]) return in_code_order_[end_index_[length] - (end_code_[length] - code)];
  }
  return {};
}

void HuffmanTable::build_pairs() {
  for (uint64_t index = 0; index < pairs_.size(); ++index) {
    const uint64_t coming = index << (64 - kPairBits);
    const Symbol first = short_symbol(coming);
    const Symbol second = short_symbol(coming << first.bits);
    const auto code_bits = [](Symbol symbol) { return symbol.bits - std::countr_one(symbol.mask); };
    if (first.bits == 0 || code_bits(first) > kPairBits) {
      pairs_[index] = {.lead = kBlockSize};
    } else if (first.advance == kBlockSize || second.bits == 0 ||
               first.bits + code_bits(second) > kPairBits) {
      pairs_[index] = {first.bits, first.advance, 1, 0, first.mask};
    } else {
      const int value = value_of(static_cast<int>(coming >> (64 - first.bits)) & first.mask, first.mask);
      pairs_[index] = {static_cast<uint8_t>(first.bits + second.bits),
                       static_cast<uint8_t>(first.advance + second.advance), first.advance,
                       static_cast<int16_t>(value), second.mask};
    }
  }
}

void HuffmanTable::build_runs() {
  for (int window = 0; window <= kRunBits; ++window) {
    Run* next = runs_.data() + (1 << window);
    Run* const end = next + (1 << window);
    for (int length = 1; length <= window; ++length) {
      const int entries = 1 << (window - length);
      for (int index = end_index_[length - 1]; index < end_index_[length]; ++index, next += entries) {
        const Symbol first = in_code_order_[index];
        const Run alone{first.bits, first.advance, 0};
        if (first.bits >= window || first.advance == kBlockSize) {
          std::fill_n(next, entries, alone);
          continue;
        }
        const int tails = 1 << (window - first.bits);
        for (int i = 0; i < tails; ++i) {
          const Run tail = runs_[tails + i];
          next[i] = tail.bits == 0 ? alone
                                   : Run{static_cast<uint8_t>(first.bits + tail.bits),
                                         static_cast<uint8_t>(first.advance + tail.advance),
                                         static_cast<uint16_t>(first.advance + tail.lead)};
        }
        // The first symbol's magnitude makes no difference.
        for (int done = tails; done < entries; done *= 2) std::copy_n(next, done, next + done);
      }
    }
    std::fill(next, end, Run{0, 0, kBlockSize});
  }
}

}  // namespace headrace::image
