headrace_tests(pipeline LINK headrace_plan)
