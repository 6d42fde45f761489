headrace_tests(layers LINK headrace_nodes)
