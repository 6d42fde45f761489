headrace_layer(cuda_codegen PUBLIC headrace_function PRIVATE headrace_image)

# The device code that generated kernels call is built into the library as text.
set(prelude "")
foreach(part grid scalars random images augment)
  file(READ prelude/${part}.cuh text)
  string(APPEND prelude "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude/${part}.cuh)
endforeach()
file(CONFIGURE OUTPUT prelude.inc CONTENT "R\"cuda(@prelude@)cuda\"\n" @ONLY)
target_include_directories(headrace_cuda_codegen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# These run once for each signature, so their compile time matters more than their speed.
file(GLOB writers write_*.cpp kernel_*.cpp device_text.cpp split.cpp)
set_source_files_properties(${writers} PROPERTIES COMPILE_OPTIONS -O1)
