// Types, memory, and what the threads of a block do together.
//
// In a kernel each value of the function is something that is called with a place, counted in row-major order
// within one element: a lambda that computes it there, or memory that holds it.

#define DEVICE __device__ __forceinline__

using u8 = unsigned char;  // bool too
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 kBlock = 256;

template <class T>
struct Stored {
  T* values;

  DEVICE T& operator()(u32 i) const { return values[i]; }
};

template <class T, class Byte>
DEVICE Stored<T> stored_at(Byte* address) {
  return {reinterpret_cast<T*>(address)};
}

template <class T, u32 kCount>
struct Local {
  T values[kCount];

  DEVICE T& operator()(u32 i) { return values[i]; }
};

// A flagged row is computed again on the CPU. Until then its kernels run on with meaningless values, so no
// address may depend on a check having passed.
struct Progress {
  // A kernel cannot be interrupted, so a long loop is left to the CPU.
  static constexpr u32 kMostPasses = 1 << 16;

  u8* flag;
  u32 passes;

  DEVICE void flag_row() {
    *flag = 1;
    passes = kMostPasses;
  }

  DEVICE bool next_pass() {
    if (passes < kMostPasses && (passes > 0 || *flag == 0)) return ++passes;
    flag_row();
    return false;
  }
};

DEVICE bool between(i64 value, i64 least, i64 most) { return value >= least && value <= most; }

// Resolves a Python index, which may be negative. Gives 0 when it is out of range.
DEVICE bool in_range(i64 index, u32 size) { return index >= -i64(size) && index < i64(size); }
DEVICE u32 place_of(i64 index, u32 size) {
  return in_range(index, size) ? index + (index < 0 ? size : 0) : 0;
}

// The k for which `first + k * step` is `place`, or a number that no size reaches.
DEVICE u32 place_in_slice(u32 place, u32 first, i32 step) {
  const i32 distance = i32(place - first);
  return distance % step == 0 ? distance / step : -1;
}

// Which place moves to `place` when an axis is rolled.
DEVICE u32 rolled(u32 place, i64 shift, u32 size) {
  const i64 left = shift % i64(size);
  return (place + size - u32(left < 0 ? left + size : left)) % size;
}

// `start` is combined in more than once, so it is zero for a sum and any of the values otherwise.
template <class T, class Combine, class Read>
DEVICE T fold(T start, u32 first, u32 end, Combine combine, Read read, u32 step = 1) {
  for (u32 k = first; k < end; k += step) start = combine(start, read(k));
  return start;
}

template <class T>
DEVICE T* shared_slots() {
  __shared__ T slots[kBlock];
  return slots;
}

// All the threads of a block call this together, and each gets the result.
template <class T, class Combine, class Read>
DEVICE T fold_in_block(T start, u32 first, u32 end, Combine combine, Read read) {
  constexpr u32 kSide = 16;
  T* const slots = shared_slots<T>();
  const auto slot = [&](u32 k) { return slots[k]; };
  const u32 lane = threadIdx.x;
  slots[lane] = fold(start, first + lane, end, combine, read, kBlock);
  __syncthreads();
  if (lane < kSide) slots[lane] = fold(start, lane, kBlock, combine, slot, kSide);
  __syncthreads();
  const T result = fold(start, 0, kSide, combine, slot);
  __syncthreads();  // before the next call overwrites the slots
  return result;
}

DEVICE u32 part_start(u32 length, u32 part, u32 parts) { return u64(length) * part / parts; }
