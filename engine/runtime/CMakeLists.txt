headrace_layer(runtime PUBLIC headrace_profile PRIVATE TBB::tbb)
