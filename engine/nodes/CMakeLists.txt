headrace_layer(nodes
  PUBLIC headrace_pipeline headrace_cache headrace_function headrace_formats headrace_cuda_device
  PRIVATE headrace_numeric)
