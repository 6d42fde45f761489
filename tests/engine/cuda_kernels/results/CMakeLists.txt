headrace_tests(cuda_kernel_results
  LINK headrace_image headrace_test_host_grid headrace_test_kernel_cases
  ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
# Only the kernels are instrumented, but the sanitizers' run-time must be there before they are loaded. It keeps
# NVRTC from finding its own libraries, which is why ../plans is another executable.
target_link_options(cuda_kernel_results_tests PRIVATE -fsanitize=address,undefined)
