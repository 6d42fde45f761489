#include "inspect/likeness.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/work.h"
#include "kernels/image/transform.h"

namespace headrace::inspect {
namespace {

constexpr int kSide = 32;
constexpr int kFrequencies = 12;
constexpr float kLeastAmplitude = 20;
constexpr int kFewestWords = 20;
// Two hashes that differ in at most 7 bits of their first word differ in at most one within some quarter of
// it.
constexpr int kMostInFirstWord = 7;
constexpr int kMostInSecondWord = 16;
// Bounds the time for data in which nearly everything is a little alike.
constexpr uint32_t kMostInBucket = 256;

using Grey = std::array<std::array<float, kSide>, kSide>;

Grey shrunk(const image::Image& picture) {
  image::Transform transform(picture.size);
  transform.resize({kSide, kSide}, image::Filter::Bilinear);
  const image::Image small = image::Image::allocate({kSide, kSide}, picture.channels);
  transform.run(picture.part(transform.prepare()), {small.data});
  const auto* pixel = reinterpret_cast<const uint8_t*>(small.data);
  Grey grey{};
  for (auto& row : grey) {
    for (float& value : row) {
      const auto level = [&](int channel) { return static_cast<float>(pixel[channel]); };
      value = picture.channels < 3 ? level(0) : 0.299F * level(0) + 0.587F * level(1) + 0.114F * level(2);
      pixel += picture.channels;
    }
  }
  return grey;
}

uint64_t above_median(std::span<const float> values) {
  std::vector<float> sorted(values.begin(), values.end());
  std::ranges::nth_element(sorted, sorted.begin() + 32);
  uint64_t bits = 0;
  for (const float value : values) bits = bits << 1 | static_cast<uint64_t>(value >= sorted[32]);
  return bits;
}

struct PlacedLikeness {
  Likeness likeness;
  uint32_t place;
};

#ifdef __x86_64__
[[gnu::target("popcnt")]]  // or else each count is a call
#endif
void join_alike(const PlacedLikeness& entry, std::span<const PlacedLikeness> others, const std::function<void(size_t, size_t)>& join) {
  for (const PlacedLikeness& other : others) {
    if (std::popcount(entry.likeness[0] ^ other.likeness[0]) <= kMostInFirstWord &&
        std::popcount(entry.likeness[1] ^ other.likeness[1]) <= kMostInSecondWord)
      join(entry.place, other.place);
  }
}

}  // namespace

Likeness likeness_of(const image::Image& picture) {
  if (std::min(picture.size.height, picture.size.width) < kSide) return {};
  static const auto kCosines = [] {
    std::array<std::array<float, kSide>, kFrequencies> cosines{};
    for (int frequency = 0; frequency < kFrequencies; ++frequency) {
      for (int at = 0; at < kSide; ++at)
        cosines[frequency][at] =
            static_cast<float>(std::cos(std::numbers::pi * (at + 0.5) * frequency / kSide));
    }
    return cosines;
  }();
  const Grey grey = shrunk(picture);
  std::array<std::array<float, kSide>, kFrequencies> down{};
  for (int frequency = 0; frequency < kFrequencies; ++frequency) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) down[frequency][x] += kCosines[frequency][y] * grey[y][x];
    }
  }
  std::vector<float> lowest_first;  // without the mean
  for (int ring = 1; ring < kFrequencies; ++ring) {
    for (int step = 0; step <= 2 * ring; ++step) {
      const auto& row = down[std::min(step, ring)];
      lowest_first.push_back(std::inner_product(row.begin(), row.end(),
                                                kCosines[std::min(2 * ring - step, ring)].begin(), 0.0F));
    }
  }
  const std::span<const float> first(lowest_first.data(), 64);
  if (std::ranges::count_if(first, [](float value) { return std::abs(value) > kLeastAmplitude; }) < 32)
    return {};
  return {above_median(first), above_median({lowest_first.data() + 64, 64})};
}

Likeness likeness_of(std::string_view text) {
  // Each byte of a counter's words counts one bit, so eight are counted by one addition.
  constexpr uint64_t kLowBits = 0x0101010101010101;
  std::array<uint64_t, 16> recent{};
  std::array<int64_t, 128> ones{};
  const auto flush = [&] {
    for (size_t bit = 0; bit < ones.size(); ++bit)
      ones[bit] += static_cast<int64_t>(recent[bit / 8] >> (bit % 8 * 8) & 0xff);
    recent = {};
  };
  int64_t words = 0;
  std::array<uint64_t, 2> pair{};
  for (size_t at = 0; at <= text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(at < text.size() ? text[at] : ' ');
    const bool in_word = byte >= 0x80 || static_cast<uint8_t>((byte | 0x20) - 'a') < 26 ||
                         static_cast<uint8_t>(byte - '0') < 10;
    if (in_word) pair[1] = (pair[1] ^ (byte < 0x80 ? byte | 0x20 : byte)) * 0x100000001b3;
    // Where words have no spaces between them, each character of three bytes counts as one.
    const bool ends_character = at >= 2 && at < text.size() && static_cast<uint8_t>(text[at - 2]) >= 0xe3;
    if ((in_word && !ends_character) || pair[1] == 0) continue;
    const XXH128_hash_t hash = XXH3_128bits(pair.data(), sizeof pair);
    for (int shift = 0; shift < 8; ++shift) {
      recent[shift] += hash.low64 >> shift & kLowBits;
      recent[8 + shift] += hash.high64 >> shift & kLowBits;
    }
    pair = {pair[1], 0};
    if (++words % 255 == 0) flush();
  }
  if (words < kFewestWords) return {};
  flush();
  Likeness likeness{};
  for (size_t bit = 0; bit < ones.size(); ++bit)
    likeness[bit / 64] |= static_cast<uint64_t>(2 * ones[bit] > words) << bit % 64;
  return likeness;
}

void find_alike(std::span<const Likeness> all, const std::function<void(size_t, size_t)>& join) {
  constexpr uint32_t kBuckets = 1 << 16;
  std::vector<PlacedLikeness> entries;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const auto bucket_of = [&](const Likeness& likeness) {
      return likeness[0] >> (16 * quarter) & (kBuckets - 1);
    };
    std::vector<uint32_t> starts(kBuckets + 2);
    for (const Likeness& each : all) starts[bucket_of(each) + 2] += static_cast<uint32_t>(each != Likeness());
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    entries.resize(starts.back());
    for (uint32_t place = 0; place < all.size(); ++place) {
      if (all[place] != Likeness()) entries[starts[bucket_of(all[place]) + 1]++] = {all[place], place};
    }
    const auto compare = [&](const PlacedLikeness& entry, uint32_t begin, uint32_t end) {
      join_alike(entry, std::span(entries).subspan(begin, std::min(end - begin, kMostInBucket)), join);
    };
    for (uint32_t bucket = 0; bucket < kBuckets; ++bucket) {
      throw_if_cancelled();
      for (uint32_t at = starts[bucket]; at < starts[bucket + 1]; ++at) {
        compare(entries[at], at + 1, starts[bucket + 1]);
        for (uint32_t bit = 1; bit < kBuckets; bit <<= 1) {
          if ((bucket & bit) == 0) compare(entries[at], starts[bucket | bit], starts[(bucket | bit) + 1]);
        }
      }
    }
  }
}

}  // namespace headrace::inspect
