find_package(simdjson REQUIRED)
pkg_check_modules(PCRE REQUIRED IMPORTED_TARGET libpcre2-8)
headrace_layer(function
  PUBLIC headrace_core
  PRIVATE headrace_audio headrace_image headrace_io headrace_numeric headrace_text headrace_video PkgConfig::PCRE simdjson::simdjson TBB::tbb PkgConfig::XXHASH
  COLD syntax/*.cpp trace/*.cpp passes/*.cpp)
set_source_files_properties(ops/random.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
file(GLOB library CONFIGURE_DEPENDS stdlib/*.fn)
headrace_embed(stdlib ${library})
