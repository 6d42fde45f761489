# Only their headers: KissFFT is a template, and the other two are loaded when a sound is first decoded.
pkg_check_modules(AUDIO REQUIRED sndfile>=1.1 soxr kissfft-float)
headrace_layer(audio PUBLIC headrace_core PRIVATE headrace_ffmpeg ${CMAKE_DL_LIBS})
target_include_directories(headrace_audio SYSTEM PRIVATE ${AUDIO_INCLUDE_DIRS})
target_compile_options(headrace_audio PRIVATE -O3 -fno-math-errno)
# Eight lanes gain nothing from any other.
target_compile_definitions(headrace_audio PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)")
headrace_late_library(audio sound sndfile soxr)
