headrace_layer(numeric PUBLIC headrace_core)
# None of these changes a result: they let the compiler vectorise sqrt, floor and selections.
target_compile_options(headrace_numeric PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
target_compile_definitions(headrace_numeric PRIVATE ${HEADRACE_HWY_TARGETS})
