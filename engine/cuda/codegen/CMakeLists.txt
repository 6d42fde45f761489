headrace_layer(cuda_codegen PUBLIC headrace_function PRIVATE headrace_image)

headrace_embed(cuda_codegen prelude prelude/grid.cuh prelude/scalars.cuh prelude/random.cuh prelude/images.cuh prelude/augment.cuh)

# These run once for each signature, so their compile time matters more than their speed.
file(GLOB writers write_*.cpp kernel_*.cpp device_text.cpp split.cpp)
set_source_files_properties(${writers} PROPERTIES COMPILE_OPTIONS "${HEADRACE_LIGHT_OPTIMIZATION}")
