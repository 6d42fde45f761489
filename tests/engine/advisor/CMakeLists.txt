headrace_tests(advisor LINK headrace_advisor)
