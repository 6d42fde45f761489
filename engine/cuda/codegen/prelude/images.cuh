// Pixels, rounded as in kernels/image. The CPU plans each image's geometry and draws, and passes them in its
// record: see image_geometry.h. `source(y, x)` gives one channel.

// Crops and flips. `axes` has, for down and then across: first, end, origin and step.
template <class T, class Source>
DEVICE T moved(const i64* axes, i32 y, i32 x, Source source) {
  const bool inside = y >= i32(axes[0]) && y < i32(axes[1]) && x >= i32(axes[4]) && x < i32(axes[5]);
  return inside ? source(i32(axes[2]) + i32(axes[3]) * y, i32(axes[6]) + i32(axes[7]) * x) : T();
}

// The inputs of one row or column of a resized image. `axis` has: start, stride, step and fraction bits.
struct Taps {
  const i32* weights;
  i32 first;
  i32 count;
  i32 step;
  i32 bits;

  DEVICE Taps(const i64* axis, const i32* table, u32 place) {
    const i32* entry = table + u32(axis[0]) + place * u32(axis[1]);
    weights = entry + 2;
    first = entry[0];
    count = entry[1];
    step = i32(axis[2]);
    bits = i32(axis[3]);
  }

  template <class Read>
  DEVICE u8 weigh(u8, Read read) const {
    i32 sum = 1 << (bits - 1);
#pragma unroll 2
    for (i32 tap = 0; tap < count; ++tap) sum += read(first + tap * step) * weights[tap];
    return u8(op_minimum(op_maximum(sum >> bits, 0), 255));
  }

  template <class Read>
  DEVICE float weigh(float, Read read) const {
    float sum = 0;
#pragma unroll 2
    for (i32 tap = 0; tap < count; ++tap) sum += read(first + tap * step) * __uint_as_float(weights[tap]);
    return sum;
  }
};

// Across and then down. Each source row is filtered again for the two to four results that it is part of,
// from the first-level cache, which spares a second launch and an image in between.
template <class T, class Source>
DEVICE T interpolated(const i64* axes, const i32* table, u32 y, u32 x, Source source) {
  const Taps down(axes, table, y);
  const Taps across(axes + 4, table, x);
  return down.weigh(
      T(), [&](i32 line) { return across.weigh(T(), [&](i32 column) { return source(line, column); }); });
}

template <class T, class Source>
DEVICE T nearest(const i64* axes, const i32* table, u32 y, u32 x, Source source) {
  const Taps down(axes, table, y);
  const Taps across(axes + 4, table, x);
  return down.count > 0 && across.count > 0 ? source(down.first, across.first) : T();
}

// The two neighbours of a place on one axis of a warp's source. `bounds` has where that starts and ends.
struct Neighbours {
  i32 first;
  float fraction;
  bool has[2];

  DEVICE Neighbours(float place, const i64* bounds) {
    first = i32(floorf(place));
    fraction = place - float(first);
    for (i32 next = 0; next < 2; ++next) has[next] = first + next >= bounds[0] && first + next < bounds[1];
  }

  DEVICE float share() const { return has[0] && has[1] ? 1 : has[0] ? 1 - fraction : has[1] ? fraction : 0; }
  DEVICE float between(float a, float b) const { return a + (b - a) * fraction; }
  DEVICE i32 between(i32 a, i32 b) const {
    return a + (((b - a) * op_minimum(i32(fraction * 32768), 32767) + 16384) >> 15);
  }
};

// The same sums as image::Warper's. Bytes are interpolated in 128ths.
template <class T, class Sum, i32 kUnit, class Source>
DEVICE T bilinear(const i64* region, float y, float x, T fill, Source source) {
  const Neighbours down(y, region);
  const Neighbours across(x, region + 2);
  const auto at = [&](i32 line, i32 column) {
    return down.has[line] && across.has[column] ? Sum(source(down.first + line, across.first + column)) * kUnit : Sum();
  };
  const float value = float(down.between(across.between(at(0, 0), at(0, 1)), across.between(at(1, 0), at(1, 1)))) / kUnit;
  const float share = across.share() * down.share();
  return T((share == 1 ? value : (value - float(fill)) * share + float(fill)) + (kUnit == 1 ? 0.0f : 0.5f));
}

template <class T, bool kBilinear, class Source>
DEVICE T warped(const i64* words, T fill, i32 y, i32 x, Source source) {
  const i64* region = words + 16;
  const auto before = [&](i32 line, i32 column) { return moved<T>(words, line, column, source); };
  return moved<T>(words + 8, y, x, [&](i32 line, i32 column) {
    const auto entry = [&](i32 place) { return __uint_as_float(u32(words[20 + place])); };
    const auto row = [&](i32 first) {
      return entry(first) * float(column) + (entry(first + 1) * float(line) + entry(first + 2));
    };
    if (!(row(6) > 0)) return fill;
    const float across = fminf(fmaxf(row(0) / row(6), -2), 2e6f);
    const float down = fminf(fmaxf(row(3) / row(6), -2), 2e6f);
    if constexpr (kBilinear && sizeof(T) == 1) {
      return bilinear<T, i32, 128>(region, down, across, fill, before);
    } else if constexpr (kBilinear) {
      return bilinear<T, float, 1>(region, down, across, fill, before);
    } else {
      const i32 top = i32(rintf(down));
      const i32 left = i32(rintf(across));
      return top >= region[0] && top < region[1] && left >= region[2] && left < region[3] ? before(top, left) : fill;
    }
  });
}

// One pass of a Gaussian blur at `place` of `size`, with the edges reflected. `weights` starts in the middle.
template <class Sum, class Read, class Weigh>
DEVICE Sum blurred(const i32* weights, i32 radius, i32 place, i32 size, Read read, Weigh weigh) {
  Sum sum = weigh(read(place), weights[0]);
  for (i32 tap = 1; tap <= radius; ++tap) {
    const i32 after = place + tap < size ? place + tap : 2 * size - 2 - place - tap;
    sum += weigh(read(place < tap ? tap - place : place - tap) + read(after), weights[tap]);
  }
  return sum;
}

template <class Read>
DEVICE float blurred_floats(const i32* weights, i32 radius, i32 place, i32 size, Read read) {
  return blurred<float>(weights, radius, place, size, read,
                        [](float value, i32 weight) { return value * __uint_as_float(weight); });
}

// Levels are in 64ths between the passes.
template <class Read>
DEVICE i32 blurred_levels(const i32* weights, i32 radius, i32 place, i32 size, Read read) {
  return blurred<i32>(weights, radius, place, size, read,
                      [](i32 value, i32 weight) { return (value * weight + 16384) >> 15; });
}

// A grey pixel has its level three times, which no adjustment then tells apart.
struct Rgb {
  i32 r, g, b;

  DEVICE i32 luma() const { return (r * 19595 + g * 38470 + b * 7471 + 0x8000) >> 16; }
};

template <class Image>
DEVICE Rgb pixel_of(Image& image, u32 pixel, u32 channels) {
  const u32 first = pixel * channels;
  const u32 step = channels > 1;
  return {image(first), image(first + step), image(first + 2 * step)};
}

DEVICE Rgb blended(i32 grey, Rgb pixel, float factor) {
  const auto blend = [&](i32 level) {
    return i32(fminf(fmaxf(float(grey) + factor * float(level - grey), 0), 255));
  };
  return {blend(pixel.r), blend(pixel.g), blend(pixel.b)};
}

DEVICE Rgb hue_turned(Rgb pixel, float turns) {
  const i32 value = op_maximum(op_maximum(pixel.r, pixel.g), pixel.b);
  const i32 chroma = value - op_minimum(op_minimum(pixel.r, pixel.g), pixel.b);
  if (chroma == 0) return pixel;

  const auto lack = [&](i32 level) { return double(float(value - level) / float(chroma)); };
  const i32 top = pixel.r == value ? 0 : pixel.g == value ? 1 : 2;
  const i32 next = top == 0 ? pixel.g : top == 1 ? pixel.b : pixel.r;
  const i32 last = top == 0 ? pixel.b : top == 1 ? pixel.r : pixel.g;
  const double around = float(2.0 * top + lack(last) - lack(next)) / 6.0 + 1.0;
  const i32 hue = (i32(float(around >= 1 ? around - 1 : around) * 255.0) + i32(turns * 255.0)) & 255;
  const i32 saturation = i32(float(chroma) / float(value) * 255.0);

  const i32 within = hue * 6 % 255;
  const auto level = [&](i32 lag) {
    const i32 phase = (hue * 6 / 255 + lag) % 6;
    const i32 share = phase == 1 ? within : phase == 4 ? 255 - within : phase == 2 || phase == 3 ? 255 : 0;
    return (value * (65025 - saturation * share) + 65025 / 2) / 65025;
  };
  return {level(0), level(4), level(2)};
}

// `steps` has four pairs: a property or -1, and its amount's bits. Contrast needs `grey`, the mean level of
// the image as it is by then; a negative one stops there.
DEVICE Rgb jittered(const i64* steps, Rgb pixel, i32 grey) {
#pragma unroll 1
  for (i32 step = 0; step < 4; ++step) {
    const i32 property = i32(steps[2 * step]);
    const float amount = __uint_as_float(u32(steps[2 * step + 1]));
    if (property == 1 && grey < 0) break;
    if (property == 3) {
      pixel = hue_turned(pixel, amount);
    } else if (property >= 0) {
      pixel = blended(property == 0 ? 0 : property == 1 ? grey : pixel.luma(), pixel, amount);
    }
  }
  return pixel;
}

template <class Image>
DEVICE u8 jittered(const i64* steps, Image& image, u32 i, u32 channels, i32 grey) {
  const u32 channel = i % channels;
  if (channel == 3) return image(i);
  const Rgb pixel = jittered(steps, pixel_of(image, i / channels, channels), grey);
  return u8(channel == 0 ? pixel.r : channel == 1 ? pixel.g : pixel.b);
}

DEVICE i32 mean_level(i64 total, i64 pixels) {
  return pixels == 0 ? 0 : i32((2 * total + pixels) / (2 * pixels));
}
