headrace_tests(layers)
