headrace_layer(formats PUBLIC headrace_io)
