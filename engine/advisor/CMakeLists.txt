headrace_layer(advisor PUBLIC headrace_plan PRIVATE nlohmann_json::nlohmann_json)
