headrace_tests(core)
