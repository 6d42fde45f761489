headrace_tests(cuda_kernels
  LINK headrace_cuda_codegen headrace_cuda_load headrace_image headrace_test_host_grid headrace_test_kernel_cases
  ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
# Only the kernels are instrumented, but the sanitizers' run-time must be there before they are loaded.
target_link_options(cuda_kernels_tests PRIVATE -fsanitize=address,undefined)
