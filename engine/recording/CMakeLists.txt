find_package(simdjson REQUIRED)
headrace_layer(recording PUBLIC headrace_profile headrace_pipeline PRIVATE headrace_nodes simdjson::simdjson)
