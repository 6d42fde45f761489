headrace_tests(storage LINK headrace_test_trial)
add_dependencies(storage_tests headrace)
target_compile_definitions(storage_tests PRIVATE HEADRACE_COMMAND="$<TARGET_FILE:headrace>")
