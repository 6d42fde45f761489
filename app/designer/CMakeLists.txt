add_executable(headrace-designer main.cpp)
target_link_libraries(headrace-designer PRIVATE headrace_ui)
target_compile_definitions(headrace-designer PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
