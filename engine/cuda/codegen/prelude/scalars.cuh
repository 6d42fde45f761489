// Scalar functions, with the meaning that they have on the CPU: integers wrap, and nothing is undefined.

struct f16 {
  u16 bits;
};

struct bf16 {
  u16 bits;
};

template <class T>
constexpr bool is_float = T(0.5) != T(0);
template <class T>
constexpr bool is_signed = T(-1) < T(1);

template <class T>
DEVICE T widened(T value) {
  return value;
}

DEVICE float widened(bf16 value) { return __uint_as_float(u32(value.bits) << 16); }

DEVICE float widened(f16 value) {
  const u32 moved = u32(value.bits & 0x7fff) << 13;
  const u32 size =
      moved >= 0x0f800000 ? moved | 0x7f800000 : __float_as_uint(__uint_as_float(moved) * 0x1p112f);
  return __uint_as_float(size | u32(value.bits & 0x8000) << 16);
}

DEVICE u32 rounded_off(u32 bits, int count) {
  return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

DEVICE bf16 to_bf16(float value) {
  return {u16(value != value ? 0x7fc0 : rounded_off(__float_as_uint(value), 16))};
}

DEVICE f16 to_f16(float value) {
  const float size = fabsf(value);
  const u32 bits = size != size       ? 0x7e00
                   : size >= 65520.0f ? 0x7c00
                   : size < 0x1p-14f  ? u32(rintf(size * 0x1p24f))
                                      : rounded_off(__float_as_uint(size) - (112u << 23), 13);
  return {u16(bits | (__float_as_uint(value) >> 16 & 0x8000))};
}

// Truncates and saturates; NaN gives 0.
template <class To, class From>
DEVICE To saturated(From value) {
  constexpr u64 kPastMost = u64(1) << (8 * sizeof(To) - is_signed<To>);
  if (value >= From(kPastMost)) return To(kPastMost - 1);
  if (value <= (is_signed<To> ? -From(kPastMost) : From(0))) return To(is_signed<To> ? kPastMost : 0);
  return value == value ? To(value) : To(0);
}

#define UNARY(name)  \
  template <class T> \
  DEVICE T op_##name(T a)
#define BINARY(name) \
  template <class T> \
  DEVICE T op_##name(T a, T b)
#define COMPARISON(name) \
  template <class T>     \
  DEVICE u8 op_##name(T a, T b)

UNARY(negate) {
  if constexpr (is_float<T>)
    return -a;
  else
    return T(0 - u64(a));
}
UNARY(abs) {
  if constexpr (is_float<T>)
    return fabs(a);
  else
    return a > 0 ? a : is_signed<T> ? op_negate(a) : a;
}
UNARY(invert) { return T(~a); }
UNARY(not ) { return T(a ^ 1); }
UNARY(sqrt) { return sqrt(a); }
UNARY(floor) { return floor(a); }
UNARY(ceil) { return ceil(a); }
UNARY(round) { return rint(a); }
UNARY(exp) { return exp(a); }
UNARY(log) { return log(a); }
UNARY(log10) { return log10(a); }
UNARY(log1p) { return log1p(a); }
UNARY(sin) { return sin(a); }
UNARY(cos) { return cos(a); }
UNARY(log2) { return log2(a); }
UNARY(tan) { return tan(a); }
UNARY(arctan) { return atan(a); }
UNARY(tanh) { return tanh(a); }
UNARY(sigmoid) { return 1 / (1 + exp(-a)); }

BINARY(add) {
  if constexpr (is_float<T>)
    return a + b;
  else
    return T(u64(a) + u64(b));
}
BINARY(subtract) {
  if constexpr (is_float<T>)
    return a - b;
  else
    return T(u64(a) - u64(b));
}
BINARY(multiply) {
  if constexpr (is_float<T>)
    return a * b;
  else
    return T(u64(a) * u64(b));
}
BINARY(divide) { return a / b; }

BINARY(floor_divide) {
  if constexpr (is_float<T>) {
    const T left = fmod(a, b);
    const T whole = (a - left) / b - T(left != 0 && (left < 0) != (b < 0));
    return b == 0 ? a / b : whole == 0 ? copysign(T(0), a / b) : floor(whole + T(0.5));
  } else if constexpr (is_signed<T>) {
    return b == 0 || b == -1 ? op_multiply(a, b) : T(a / b - (a % b != 0 && (a < 0) != (b < 0)));
  } else {
    return b == 0 ? 0 : a / b;
  }
}

BINARY(modulo) {
  if constexpr (is_float<T>) {
    const T left = fmod(a, b);
    return left == 0 ? copysign(T(0), b) : (left < 0) != (b < 0) ? left + b : left;
  } else {
    return b == 0 ? T(0) : op_subtract(a, op_multiply(op_floor_divide(a, b), b));
  }
}

BINARY(power) {
  if constexpr (is_float<T>) {
    return pow(a, b);
  } else {
    T result = i64(b) >= 0;
    for (; b > 0; b >>= 1, a = op_multiply(a, a)) {
      if (b & 1) result = op_multiply(result, a);
    }
    return result;
  }
}

BINARY(minimum) { return a < b || a != a ? a : b; }
BINARY(maximum) { return a > b || a != a ? a : b; }
BINARY(and) { return a & b; }
BINARY(or) { return a | b; }
BINARY(xor) { return a ^ b; }
BINARY(shift_left) { return u64(b) < 8 * sizeof(T) ? T(u64(a) << b) : T(0); }
BINARY(shift_right) { return T(i64(a) >> (u64(b) < 63 ? b : 63)); }

COMPARISON(equal) { return a == b; }
COMPARISON(not_equal) { return a != b; }
COMPARISON(less) { return a < b; }
COMPARISON(less_equal) { return a <= b; }

template <class T>
struct Placed {
  T value;
  u32 place;
};

template <class T>
DEVICE Placed<T> placed(T value, u32 place) {
  return {value, place};
}

// What fold() combines values with.
struct Sum {
  template <class T>
  DEVICE T operator()(T a, T b) const {
    return op_add(a, b);
  }
};

template <bool kLargest>
struct Extreme {
  template <class T>
  DEVICE T operator()(T a, T b) const {
    return kLargest ? op_maximum(a, b) : op_minimum(a, b);
  }

  // A NaN is chosen over any number, and the first of equal values over the second.
  template <class T>
  DEVICE Placed<T> operator()(Placed<T> a, Placed<T> b) const {
    const Placed<T> early = a.place < b.place ? a : b;
    const Placed<T> late = a.place < b.place ? b : a;
    const bool holds = kLargest ? early.value >= late.value : early.value <= late.value;
    return holds || early.value != early.value ? early : late;
  }
};
