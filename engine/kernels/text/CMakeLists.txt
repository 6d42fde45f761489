headrace_layer(text PUBLIC headrace_core)
target_compile_definitions(headrace_text PRIVATE ${HEADRACE_HWY_TARGETS})
