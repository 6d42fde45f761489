headrace_layer(stats PUBLIC headrace_core PRIVATE PkgConfig::XXHASH nlohmann_json::nlohmann_json)
