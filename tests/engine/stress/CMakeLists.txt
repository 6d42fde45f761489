headrace_tests(stress LINK headrace_test_trial)
