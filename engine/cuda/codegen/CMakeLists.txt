headrace_layer(cuda_codegen PUBLIC headrace_function PRIVATE headrace_image COLD write_*.cpp kernel_*.cpp device_text.cpp split.cpp)

headrace_embed(prelude prelude/grid.cuh prelude/scalars.cuh prelude/random.cuh prelude/images.cuh prelude/augment.cuh)
