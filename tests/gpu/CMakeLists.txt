# What pack.py puts in the bundle beside the command line. CTest does not run it, as it needs a real GPU.
add_executable(gpu_kernel_cases kernel_cases.cpp)
target_link_libraries(gpu_kernel_cases PRIVATE headrace_test_kernel_cases headrace_cuda_device headrace_runtime)

set_target_properties(gpu_kernel_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
