# What pack.py puts in the bundle beside the command line. CTest runs neither, as they need a real GPU.
add_executable(gpu_kernel_cases kernel_cases.cpp)
target_link_libraries(gpu_kernel_cases PRIVATE headrace_test_kernel_cases headrace_cuda_device headrace_runtime)

add_library(headrace_dlpack_feed MODULE dlpack_feed.cpp)
target_link_libraries(headrace_dlpack_feed PRIVATE headrace_plan)
target_link_options(headrace_dlpack_feed PRIVATE LINKER:--exclude-libs,ALL)

set_target_properties(gpu_kernel_cases headrace_dlpack_feed PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
