headrace_layer(cache PUBLIC headrace_io PRIVATE PkgConfig::XXHASH PkgConfig::COMPRESSION)
