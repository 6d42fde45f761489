pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libisal libzstd)
headrace_layer(io PUBLIC headrace_core PRIVATE PkgConfig::COMPRESSION)
