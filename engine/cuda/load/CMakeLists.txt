set(HEADRACE_CUDA_HEADERS "" CACHE PATH
    "A folder with cuda.h, nvrtc.h, nvjpeg.h and nvtx3/. Left empty, they are fetched from PyPI.")
set(headers ${HEADRACE_CUDA_HEADERS})
if(NOT headers)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/installer/cuda_wheels.sh
                  OUTPUT_VARIABLE wheels OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch NVIDIA's headers. To build offline, set HEADRACE_CUDA_HEADERS to "
                        "the include folder of a CUDA toolkit, version 12 or 13.")
  endif()
  set(headers ${wheels}/include)
endif()
add_library(headrace_cuda_headers INTERFACE)
target_include_directories(headrace_cuda_headers SYSTEM INTERFACE ${headers})

headrace_layer(cuda_load PUBLIC headrace_core headrace_cuda_headers PRIVATE headrace_io ${CMAKE_DL_LIBS})
