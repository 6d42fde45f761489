pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET GLOBAL libarchive libisal libzstd)
pkg_check_modules(PARSERS REQUIRED IMPORTED_TARGET expat inih)
# Only their headers: loading them takes 7 ms, which waits until a pipeline needs the network.
pkg_check_modules(NETWORK REQUIRED libcurl>=7.87 libcrypto>=3)
headrace_layer(io PUBLIC headrace_core PRIVATE headrace_profile PkgConfig::COMPRESSION PkgConfig::PARSERS
               PkgConfig::XXHASH nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(headrace_io SYSTEM PRIVATE ${NETWORK_INCLUDE_DIRS})
