pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
headrace_layer(core PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::XXHASH)
