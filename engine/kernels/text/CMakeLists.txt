headrace_layer(text PUBLIC headrace_core PRIVATE PkgConfig::HWY)
target_compile_definitions(headrace_text PRIVATE ${HEADRACE_HWY_TARGETS})
