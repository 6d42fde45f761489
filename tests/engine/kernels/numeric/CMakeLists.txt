headrace_tests(numeric LINK headrace_numeric PkgConfig::HWY)
