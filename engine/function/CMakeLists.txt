find_package(simdjson REQUIRED)
pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc)
headrace_layer(function
  PUBLIC headrace_core
  PRIVATE headrace_audio headrace_image headrace_io headrace_numeric headrace_text headrace_video PkgConfig::UNICODE simdjson::simdjson TBB::tbb PkgConfig::XXHASH)
set_source_files_properties(ops/random.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
file(GLOB library CONFIGURE_DEPENDS stdlib/*.fn)
headrace_embed(function stdlib ${library})

# These run once for each signature, so their compile time matters more than their speed.
file(GLOB front_end syntax/*.cpp trace/*.cpp passes/*.cpp)
set_source_files_properties(${front_end} PROPERTIES COMPILE_OPTIONS "${HEADRACE_LIGHT_OPTIMIZATION}")
