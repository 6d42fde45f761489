# Only their headers: KissFFT is a template, and the other two are loaded when a sound is first decoded.
pkg_check_modules(AUDIO REQUIRED sndfile>=1.1 soxr kissfft-float)
headrace_layer(audio PUBLIC headrace_core PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(headrace_audio SYSTEM PRIVATE ${AUDIO_INCLUDE_DIRS})
set_source_files_properties(mel.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")
