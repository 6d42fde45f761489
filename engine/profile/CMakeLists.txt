headrace_layer(profile PUBLIC headrace_core PRIVATE nlohmann_json::nlohmann_json)
