pkg_check_modules(TEXT REQUIRED IMPORTED_TARGET yaml-0.1 libutf8proc)
headrace_layer(pipeline PUBLIC headrace_runtime headrace_io PRIVATE headrace_function PkgConfig::TEXT)
