# Only their headers: KissFFT is a template, and the other two are loaded when a sound is first decoded.
pkg_check_modules(AUDIO REQUIRED sndfile>=1.1 soxr kissfft-float)
headrace_layer(audio PUBLIC headrace_core PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(headrace_audio SYSTEM PRIVATE ${AUDIO_INCLUDE_DIRS})
target_compile_options(headrace_audio PRIVATE -O3 -fno-math-errno)
# Eight lanes gain nothing from any other.
target_compile_definitions(headrace_audio PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)")

# An empty library that links those two, so that auditwheel and dpkg see them.
file(CONFIGURE OUTPUT sound.c CONTENT "")
add_library(headrace_sound MODULE ${CMAKE_CURRENT_BINARY_DIR}/sound.c)
set_target_properties(headrace_sound PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_link_options(headrace_sound PRIVATE LINKER:--no-as-needed)
target_link_libraries(headrace_sound PRIVATE sndfile soxr)
add_dependencies(headrace_audio headrace_sound)
