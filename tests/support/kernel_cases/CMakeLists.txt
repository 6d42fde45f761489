add_library(headrace_test_kernel_cases STATIC kernel_cases.cpp comparison.cpp
            ${PROJECT_SOURCE_DIR}/tests/engine/kernels/image/test_images.cpp)
target_include_directories(headrace_test_kernel_cases PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(headrace_test_kernel_cases PUBLIC headrace_cuda_codegen PRIVATE headrace_image PkgConfig::IMAGE_CODECS)

foreach(name cases builtins)
  file(READ ${name}.txt text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"cases(@text@)cases\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.txt)
endforeach()
target_include_directories(headrace_test_kernel_cases PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
