headrace_tests(binary_formats LINK headrace_test_trial)
target_compile_definitions(binary_formats_tests PRIVATE HEADRACE_ARROW="${HEADRACE_ARROW}")

# For its web server.
target_sources(binary_formats_tests PRIVATE ../storage/harness.cpp)
target_compile_definitions(binary_formats_tests PRIVATE HEADRACE_COMMAND="$<TARGET_FILE:headrace>")
