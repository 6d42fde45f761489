pkg_check_modules(HWY REQUIRED IMPORTED_TARGET GLOBAL libhwy)
headrace_layer(numeric PUBLIC headrace_core PRIVATE PkgConfig::HWY)
# None of these changes a result: they let the compiler vectorise sqrt, floor and selections.
target_compile_options(headrace_numeric PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
# Baseline, AVX2 and AVX-512 are the instruction sets worth their compile time.
target_compile_definitions(headrace_numeric PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
