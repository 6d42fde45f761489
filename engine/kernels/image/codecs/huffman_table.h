#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace headrace::image {

// A JPEG Huffman code, as look-up tables indexed by the coming bits (ITU-T T.81, annexes C and F).
class HuffmanTable {
 public:
  static constexpr int kBlockSize = 64;

  // One code with the magnitude bits that follow it.
  struct Symbol {
    uint8_t bits;     // taken by both; 0 when there is no such code
    uint8_t advance;  // through the block's coefficients; kBlockSize ends the block
    uint16_t mask;    // of the magnitude bits
  };

  // As many symbols as start within kRunBits, to be stepped over together.
  struct Run {
    uint8_t bits;
    uint8_t advance;
    // The advance before the last symbol. If that already ends the block, the rest belongs to the next one
    // and the run does not apply. It is kBlockSize for a run that never does.
    uint16_t lead;
  };

  // Two symbols, of which the first lies whole within kPairBits and the second's code ends there. Or else
  // one, which then follows a zero that takes no bits.
  struct Pair {
    uint8_t bits;
    uint8_t advance;
    uint8_t lead;  // the first's advance; as in Run
    int16_t first_value;
    uint16_t mask;  // of the second's magnitude bits
  };

  // In a progressive scan, the code that ends a block is followed by how many more it ends, as a magnitude.
  enum class Use { Dc, Ac, ProgressiveAc };

  // `counts` says how many codes have each length from 1 to 16. libjpeg has checked that they fit.
  void build(std::span<const uint8_t, 16> counts, const uint8_t* values, Use use);
  void build_runs();
  void build_pairs();

  // `coming` holds at least 16 bits of the stream, from its top bit down.
  Symbol short_symbol(uint64_t coming) const {
    const size_t index = coming >> (64 - kSymbolBits);
    return {bits_[index], advances_[index], masks_[index]};
  }
  Symbol long_symbol(uint64_t coming) const;
  Run run(uint64_t coming) const { return runs_[(1 << kRunBits) + (coming >> (64 - kRunBits))]; }
  const Pair& pair(uint64_t coming) const { return pairs_[coming >> (64 - kPairBits)]; }

  // The lower half of the magnitudes stands for the negative values.
  static int value_of(int magnitude, int mask) { return magnitude - (((2 * magnitude - mask) >> 31) & mask); }

 private:
  static constexpr int kSymbolBits = 11;
  static constexpr int kRunBits = 11;
  static constexpr int kPairBits = 10;

  // Each look-up depends on the previous one's bit count, and a separate array delivers that a cycle sooner.
  std::array<uint8_t, 1 << kSymbolBits> bits_;
  std::array<uint8_t, 1 << kSymbolBits> advances_;
  std::array<uint16_t, 1 << kSymbolBits> masks_;
  // The table for a window of n bits starts at 2^n. Each is made from the narrower ones.
  std::array<Run, 2 << kRunBits> runs_;
  std::array<Pair, 1 << kPairBits> pairs_;
  std::array<Symbol, 256> in_code_order_;
  // By length: the first code past that length's, and how many codes are no longer.
  std::array<int, 17> end_code_;
  std::array<int, 17> end_index_;
};

}  // namespace headrace::image
