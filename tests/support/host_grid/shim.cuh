// What generated kernels take from CUDA, for a host compiler. host_module.cpp runs the threads.
#include <math.h>

#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() host_grid.barrier(__LINE__)
#define blockIdx host_grid.block
#define threadIdx host_grid.thread

struct HostGrid {
  struct {
    unsigned x;
  } block, thread;
  void (*barrier)(int line);
};

extern "C" {
HostGrid host_grid;
}

// Threads take turns, so nothing comes between the read and the write.
inline int atomicAdd(int* place, int amount) { return std::exchange(*place, *place + amount); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

struct HostEntry {
  void (*kernel)();
  void (*call)(void (*kernel)(), const unsigned long long* arguments);
  unsigned long long parameters;
};

template <class... Parameters, size_t... kPlaces>
HostEntry host_entry(void (*kernel)(Parameters...), std::index_sequence<kPlaces...>) {
  const auto call = [](void (*erased)(), const unsigned long long* arguments) {
    reinterpret_cast<void (*)(Parameters...)>(erased)(__builtin_bit_cast(Parameters, arguments[kPlaces])...);
  };
  return {reinterpret_cast<void (*)()>(kernel), call, sizeof...(Parameters)};
}

template <class... Parameters>
HostEntry host_entry(void (*kernel)(Parameters...)) {
  static_assert(8 * sizeof...(Parameters) <= 4096, "CUDA's limit on a kernel's parameters");
  return host_entry(kernel, std::index_sequence_for<Parameters...>());
}
