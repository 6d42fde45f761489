find_package(simdjson REQUIRED)
pkg_check_modules(BINARY_FORMATS REQUIRED IMPORTED_TARGET libarchive libisal)
headrace_layer(formats PUBLIC headrace_io PRIVATE headrace_text simdjson::simdjson PkgConfig::BINARY_FORMATS ${CMAKE_DL_LIBS})
