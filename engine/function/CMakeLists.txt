headrace_layer(function
  PUBLIC headrace_core
  PRIVATE headrace_io headrace_numeric TBB::tbb PkgConfig::XXHASH)
