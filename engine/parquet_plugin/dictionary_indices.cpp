#include "parquet_plugin/dictionary_indices.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parquet_plugin/dictionary_indices.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::parquet_plugin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Unpacks `count` numbers of `width` bits from the `first` on, and returns the largest.
uint32_t unpack(const uint8_t* packed, int width, int64_t first, int64_t count, uint32_t* out) {
  const uint64_t mask = (uint64_t{1} << width) - 1;
  const int64_t end = first + count;
  uint32_t largest = 0;
  for (int64_t index = first; index < end;) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
    // Eight numbers take `width` bytes, and each lies within four of them.
    if (index % 8 == 0 && end - index >= 8 && width <= 25) {
      const hn::Full128<uint32_t> tag;
      const int half = width / 2;
      const auto low_bits = hn::Mul(hn::Iota(tag, 0), hn::Set(tag, width));
      const auto high_bits = hn::Add(low_bits, hn::Set(tag, 4 * width % 8));
      const auto each_byte = hn::Set(tag, 0x01010101);
      const auto in_order = hn::Set(tag, 0x03020100);
      const auto low_bytes = hn::Add(hn::Mul(hn::ShiftRight<3>(low_bits), each_byte), in_order);
      const auto high_bytes = hn::Add(hn::Mul(hn::ShiftRight<3>(high_bits), each_byte), in_order);
      const auto low_shifts = hn::And(low_bits, hn::Set(tag, 7));
      const auto high_shifts = hn::And(high_bits, hn::Set(tag, 7));
      const auto masks = hn::Set(tag, static_cast<uint32_t>(mask));
      const hn::Full128<uint8_t> bytes;
      auto most = hn::Zero(tag);
      for (const uint8_t* at = packed + index / 8 * width; end - index >= 8;
           index += 8, at += width, out += 8) {
        const auto low =
            hn::And(hn::Shr(hn::TableLookupBytes(hn::LoadU(bytes, at), low_bytes), low_shifts), masks);
        const auto high = hn::And(
            hn::Shr(hn::TableLookupBytes(hn::LoadU(bytes, at + half), high_bytes), high_shifts), masks);
        hn::StoreU(low, tag, out);
        hn::StoreU(high, tag, out + 4);
        most = hn::Max(most, hn::Max(low, high));
      }
      largest = std::max(largest, hn::GetLane(hn::MaxOfLanes(tag, most)));
      continue;
    }
#endif
    const int64_t bit = index++ * width;
    uint64_t word = 0;
    std::memcpy(&word, packed + bit / 8, sizeof word);
    largest = std::max(largest, *out++ = static_cast<uint32_t>(word >> bit % 8 & mask));
  }
  return largest;
}

}  // namespace headrace::parquet_plugin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::parquet_plugin {

HWY_EXPORT(unpack);

DictionaryIndices::DictionaryIndices(std::span<const uint8_t> bytes, int64_t dictionary_size)
    : dictionary_size_(dictionary_size) {
  if (bytes.empty()) return;  // as in a page of nulls
  width_ = bytes.front();
  rest_ = bytes.subspan(1);
  if (width_ > 32) throw std::runtime_error("a page's indices are too wide");
}

void DictionaryIndices::read(int64_t count, uint32_t* out) {
  while (count > 0) {
    if (left_ == 0) start_run();
    const int64_t taken = std::min(count, left_);
    uint32_t largest = repeated_;
    if (packed_ != nullptr) {
      largest = HWY_DYNAMIC_DISPATCH(unpack)(packed_, width_, unpacked_, taken, out);
      unpacked_ += taken;
    } else {
      for (int64_t index = 0; index < taken; index += kSpare) std::fill_n(out + index, kSpare, repeated_);
    }
    if (largest >= dictionary_size_) throw std::runtime_error("an index is not in its dictionary");
    out += taken;
    count -= taken;
    left_ -= taken;
  }
}

void DictionaryIndices::start_run() {
  const auto take = [this](size_t bytes) {
    if (bytes > rest_.size()) throw std::runtime_error("a page has too few values");
    return std::exchange(rest_, rest_.subspan(bytes)).data();
  };
  int64_t header = 0;
  for (int shift = 0, more = 1; more != 0 && shift < 32; shift += 7) {
    const uint8_t byte = *take(1);
    header |= int64_t{byte & 0x7f} << shift;
    more = byte & 0x80;
  }
  left_ = header >> 1;
  if ((header & 1) == 0) {
    packed_ = nullptr;
    repeated_ = 0;
    const size_t size = (width_ + 7) / 8;
    std::memcpy(&repeated_, take(size), size);
  } else {
    // Some writers cut the last run short.
    const int64_t size = std::min(left_ * width_, std::ssize(rest_));
    left_ = width_ == 0 ? left_ * 8 : size * 8 / width_;
    packed_ = take(size);
    unpacked_ = 0;
  }
  if (left_ == 0) throw std::runtime_error("a page has too few values");
}

}  // namespace headrace::parquet_plugin
#endif
