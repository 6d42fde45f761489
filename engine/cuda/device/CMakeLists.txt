headrace_layer(cuda_device PUBLIC headrace_cuda_codegen headrace_cuda_load headrace_profile PRIVATE ${CMAKE_DL_LIBS})
