pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libarchive libisal libzstd)
headrace_tests(io LINK headrace_io PkgConfig::COMPRESSION)
