// The two functions of Highway's library that dispatch needs. With them here the library is not loaded:
// version 1.0 times the CPU's clock as it loads, which would be 5 ms of every command.

#include <hwy/targets.h>

#if HWY_ARCH_X86_64

int64_t hwy::SupportedTargets() {
  const bool has_avx2 = __builtin_cpu_supports("x86-64-v3") && __builtin_cpu_supports("aes") &&
                        __builtin_cpu_supports("pclmul");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("x86-64-v4");
  return HWY_STATIC_TARGET | (has_avx2 ? HWY_AVX2 : 0) | (has_avx512 ? HWY_AVX3 : 0);
}

hwy::ChosenTarget& hwy::GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

#endif
