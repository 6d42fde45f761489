headrace_tests(library LINK headrace_loader)
