headrace_layer(runtime PUBLIC headrace_profile PRIVATE headrace_io TBB::tbb)
