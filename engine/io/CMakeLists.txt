pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
headrace_layer(io PUBLIC headrace_core PRIVATE PkgConfig::ARCHIVE)
