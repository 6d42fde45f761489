headrace_layer(inspect PUBLIC headrace_plan PRIVATE headrace_audio headrace_image headrace_video TBB::tbb PkgConfig::XXHASH)
