// The draws of core/random.h and function/ops/random.cpp, from the same bits.

struct Bits {
  u32 x, y, z, w;

  DEVICE u64 first_half() const { return u64(x) << 32 | y; }
};

DEVICE Bits philox(u64 key, u64 position, u64 index) {
  Bits bits{u32(position), u32(position >> 32), u32(index), u32(index >> 32)};
#pragma unroll
  for (u32 round = 0; round < 10; ++round) {
    const u64 left = u64(bits.x) * 0xD2511F53u;
    const u64 right = u64(bits.z) * 0xCD9E8D57u;
    bits = {u32(right >> 32) ^ bits.y ^ (u32(key) + round * 0x9E3779B9u), u32(right),
            u32(left >> 32) ^ bits.w ^ (u32(key >> 32) + round * 0xBB67AE85u), u32(left)};
  }
  return bits;
}

DEVICE u64 derive(u64 key, u64 label) { return philox(key, label, ~u64(0)).first_half(); }

struct Draws {
  u64 key;
  u64 position;

  DEVICE Bits block(u64 index) const { return philox(key, position, index); }
};

DEVICE double open_unit(u32 bits) { return (bits + 0.5) * 0x1p-32; }

DEVICE double standard_normal(u32 radius, u32 angle) {
  return sqrt(-2 * log(open_unit(radius))) * cos(6.283185307179586 * open_unit(angle));
}

DEVICE bool suits_random_int(i64 low, i64 high) { return low < high; }
DEVICE i64 random_int(Draws draws, u32 i, i64 low, i64 high) {
  return i64(u64(low) + __umul64hi(draws.block(i).first_half(), u64(high) - u64(low)));
}

DEVICE float random_uniform(Draws draws, u32 i, float low, float high) {
  const Bits bits = draws.block(i / 4);
  const u32 own = i & 2 ? (i & 1 ? bits.w : bits.z) : (i & 1 ? bits.y : bits.x);
  const float value = low + (high - low) * (float(own >> 8) * 0x1p-24f);
  return value == high ? nextafterf(high, low) : value;
}

DEVICE bool suits_random_normal(float, float deviation) { return !(deviation < 0); }
DEVICE float random_normal(Draws draws, u32 i, float mean, float deviation) {
  const Bits bits = draws.block(i / 2);
  return mean + deviation * float(standard_normal(i & 1 ? bits.z : bits.x, i & 1 ? bits.w : bits.y));
}

DEVICE double log_gamma_variate(Draws draws, u64 index, double shape) {
  const double d = shape + (shape < 1) - 1.0 / 3;
  for (;; index += u64(1) << 40) {
    const Bits bits = draws.block(index);
    const double x = standard_normal(bits.x, bits.y);
    const double root = 1 + x / sqrt(9 * d);
    const double cube = root * root * root;
    if (cube <= 0 || !(log(open_unit(bits.z)) < x * x / 2 + d * (1 - cube + log(cube)))) continue;
    return log(d * cube) + (shape < 1 ? log(open_unit(bits.w)) / shape : 0);
  }
}

DEVICE bool suits_random_beta(float a, float b) { return a > 0 && b > 0 && a - a == 0 && b - b == 0; }
DEVICE float random_beta(Draws draws, u32 i, float a, float b) {
  if (!suits_random_beta(a, b)) return 0;  // no attempt would ever be accepted
  const u64 index = u64(i) * 2;
  return float(1 / (1 + exp(log_gamma_variate(draws, index + 1, b) - log_gamma_variate(draws, index, a))));
}
