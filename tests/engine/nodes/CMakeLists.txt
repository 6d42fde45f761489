headrace_tests(nodes LINK headrace_test_trial)

# For sample files in the binary formats.
target_sources(nodes_tests PRIVATE ../binary_formats/files.cpp)
target_compile_definitions(nodes_tests PRIVATE HEADRACE_ARROW="${HEADRACE_ARROW}")
add_dependencies(nodes_tests headrace)
