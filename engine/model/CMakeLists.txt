headrace_layer(model PUBLIC headrace_pipeline)
