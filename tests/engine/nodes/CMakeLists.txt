headrace_tests(nodes LINK headrace_plan)
