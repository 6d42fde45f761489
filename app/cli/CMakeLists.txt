find_package(CLI11 REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(headrace ${sources})
headrace_unity(headrace)
target_include_directories(headrace PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(headrace PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headrace PRIVATE headrace_advisor headrace_recording headrace_cuda_codegen CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::ARCHIVE)
target_link_libraries(headrace PRIVATE headrace_export headrace_inspect headrace_stats)
# They are only run once, and take a long time to optimise.
set_source_files_properties(main.cpp manual.cpp PROPERTIES COMPILE_OPTIONS -O0)
