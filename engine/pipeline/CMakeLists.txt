pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
headrace_layer(pipeline PUBLIC headrace_runtime headrace_io PRIVATE headrace_function PkgConfig::YAML)
