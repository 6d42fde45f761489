#pragma once

#include <cstdint>

// What the runtime aims at. The advisor predicts from the same figures.
namespace headrace::pace {

inline constexpr int64_t kJobNanoseconds = 1'000'000;
inline constexpr int64_t kJobBytes = 2 << 20;
inline constexpr int64_t kBytesToStartWith = 768 << 10;  // of an automatic setting
inline constexpr int64_t kMostWaitingCalls = 1024;

}  // namespace headrace::pace
