headrace_tests(fuzz LINK headrace_fuzz_targets)
