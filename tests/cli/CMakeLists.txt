pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
headrace_tests(cli LINK PkgConfig::ARCHIVE)
add_dependencies(cli_tests headrace)
target_compile_definitions(cli_tests PRIVATE HEADRACE_COMMAND="$<TARGET_FILE:headrace>")
