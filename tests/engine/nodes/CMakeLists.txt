headrace_tests(nodes LINK headrace_test_trial)
