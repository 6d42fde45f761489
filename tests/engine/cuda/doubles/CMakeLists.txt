# One library stands in for the driver, NVRTC, nvJPEG and a profiler. A folder of links gives it their names.
add_library(headrace_cuda_double SHARED driver.cpp model.cpp nvjpeg.cpp nvrtc.cpp nvtx.cpp)
target_include_directories(headrace_cuda_double PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(headrace_cuda_double
  PUBLIC headrace_cuda_headers
  PRIVATE headrace_test_host_grid PkgConfig::IMAGE_CODECS)
# It keeps its copy of the engine's core to itself.
target_link_options(headrace_cuda_double PRIVATE LINKER:--exclude-libs,ALL)

set(folder ${CMAKE_BINARY_DIR}/tests/cuda_double)
set_target_properties(headrace_cuda_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_compile_definitions(headrace_cuda_double INTERFACE HEADRACE_CUDA_DOUBLE="${folder}")
file(MAKE_DIRECTORY ${folder})
foreach(name libcuda.so.1 libnvrtc.so.13 libnvjpeg.so.13)
  file(CREATE_LINK ../libheadrace_cuda_double.so ${folder}/${name} SYMBOLIC)
endforeach()
