headrace_tests(runtime LINK headrace_runtime)
