headrace_layer(formats PUBLIC headrace_io)

find_package(simdjson REQUIRED)
target_link_libraries(headrace_formats PRIVATE simdjson::simdjson)
