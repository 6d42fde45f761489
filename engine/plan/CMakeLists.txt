headrace_layer(plan PUBLIC headrace_nodes)
