# jpeg.sh makes the fuzzer, with Clang. This keeps its source compiling.
add_library(headrace_jpeg_fuzzer OBJECT jpeg_fuzzer.cpp)
target_link_libraries(headrace_jpeg_fuzzer PRIVATE headrace_image)
