// RandAugment and random erasing, rounded as in kernels/image/pixels/augment.cpp. The CPU draws for each image.

// One operation on one uint8 image. `words` has its kind, its amount's bits and a warp's matrix.
struct Change {
  // These are in the order of image::Augmentation::Kind.
  enum Kind {
    kNone,
    kWarp,
    kSaturation,
    kSharpness,
    kBrightness,
    kPosterize,
    kSolarize,
    kContrast,
    kAutoContrast,
    kEqualize
  };

  const i64* words;
  u32 height;
  u32 width;
  u32 channels;

  DEVICE i32 kind() const { return i32(words[0]); }
  DEVICE float amount() const { return __uint_as_float(u32(words[1])); }
  DEVICE bool needs_counts() const { return kind() >= kContrast; }
  DEVICE i32 blend(i32 base, i32 level) const { return blended(base, {level, level, level}, amount()).r; }

  // Adds a pixel to the 256 counts of each colour; for contrast, to those of its luma alone.
  template <class Image, class Counts>
  DEVICE void count(Image& image, u32 place, Counts& counts) const {
    const Rgb pixel = pixel_of(image, place, channels);
    atomicAdd(&counts(kind() == kContrast ? pixel.luma() : pixel.r), 1);
    if (kind() == kContrast || channels == 1) return;
    atomicAdd(&counts(256 + pixel.g), 1);
    atomicAdd(&counts(512 + pixel.b), 1);
  }

  // What level `i % 256` of colour `i / 256` becomes, for the kinds from brightness on.
  template <class Counts>
  DEVICE u8 table_entry(Counts& counts, u32 i) const {
    const i32 level = i % 256;
    if (kind() == kBrightness) return blend(0, level);
    if (kind() == kPosterize) return level & 0xFF00 >> i32(amount());
    if (kind() == kSolarize) return float(level) < amount() ? level : 255 - level;
    if (!needs_counts()) return level;

    const u32 first = kind() == kContrast ? 0 : i - level;
    i32 lowest = 255, highest = 0, below = 0;
    i64 total = 0;
#pragma unroll 4
    for (i32 each = 0; each < 256; ++each) {
      const i32 count = counts(first + each);
      total += i64(count) * each;
      if (each < level) below += count;
      if (count > 0) lowest = op_minimum(lowest, highest = each);
    }
    if (kind() == kContrast) return blend(mean_level(total, height * width), level);
    if (lowest >= highest) return level;
    if (kind() == kAutoContrast) {
      const double scale = 255.0 / (highest - lowest);
      return saturated<u8>(level * scale - lowest * scale);
    }
    const i32 step = (height * width - counts(first + highest)) / 255;
    return step == 0 ? level : op_minimum((step / 2 + below) / step, 255);
  }

  // `fill` has a byte for each channel.
  template <class Image, class Table>
  DEVICE u8 applied(Image& image, u32 i, Table& table, u32 fill) const {
    const u32 channel = i % channels;
    const u32 x = i / channels % width;
    const u32 y = i / channels / width;
    if (kind() == kWarp) {
      const i64 column = words[2] * x + words[3] * y + words[4];
      const i64 line = words[5] * x + words[6] * y + words[7];
      if (u64(column >> 16) >= width || u64(line >> 16) >= height) return u8(fill >> 8 * channel);
      const auto at = [&](u32 row, u32 place) -> u32 {
        return image((op_minimum(row, height - 1) * width + op_minimum(place, width - 1)) * channels + channel);
      };
      if (amount() == 0) return at(line >> 16, column >> 16);
      const u32 left = op_maximum(column - 0x8000, i64(0)) >> 8;
      const u32 top = op_maximum(line - 0x8000, i64(0)) >> 8;
      const auto along = [&](u32 row) {
        return at(row, left >> 8) * (256 - left % 256) + at(row, (left >> 8) + 1) * (left % 256);
      };
      return (along(top >> 8) * (256 - top % 256) + along((top >> 8) + 1) * (top % 256)) >> 16;
    }
    const i32 level = image(i);
    if (channel == 3) return level;
    if (kind() == kSaturation) return blend(pixel_of(image, i / channels, channels).luma(), level);
    if (kind() != kSharpness) return table(256 * channel + level);
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) return level;
    const auto three = [&](u32 middle) {
      return image(middle - channels) + image(middle) + image(middle + channels);
    };
    return blend((three(i - width * channels) + three(i) + three(i + width * channels) + 4 * level + 6) / 13,
                 level);
  }
};

// `part` has a rectangle's top, left, height and width.
DEVICE bool erased(const i64* part, u32 y, u32 x) {
  return y - u32(part[0]) < u32(part[2]) && x - u32(part[1]) < u32(part[3]);
}

DEVICE u32 sixteen_bits(Draws draws, u64 first_block, u32 i) {
  const Bits bits = draws.block(first_block + i / 8);
  const u32 own = i & 4 ? (i & 2 ? bits.w : bits.z) : (i & 2 ? bits.y : bits.x);
  return own >> (i & 1) * 16 & 0xFFFF;
}
