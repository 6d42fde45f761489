pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_package(nlohmann_json REQUIRED GLOBAL)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
headrace_layer(core PUBLIC fmt::fmt PkgConfig::UTF8PROC Threads::Threads PRIVATE PkgConfig::XXHASH nlohmann_json::nlohmann_json)
# Last on the link line, and so left out where instruction_sets.cpp stands in for it.
target_link_libraries(headrace_core PUBLIC PkgConfig::HWY)
