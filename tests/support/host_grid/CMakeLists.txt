add_library(headrace_test_host_grid STATIC host_module.cpp)
target_include_directories(headrace_test_host_grid PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(headrace_test_host_grid PUBLIC headrace_core PRIVATE headrace_io ${CMAKE_DL_LIBS})
target_compile_definitions(headrace_test_host_grid PRIVATE
  HOST_COMPILER="${CMAKE_CXX_COMPILER}"
  HOST_GRID_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/shim.cuh"
  HOST_GRID_CACHE="${CMAKE_CURRENT_BINARY_DIR}/modules")
# It runs every thread of every grid.
target_compile_options(headrace_test_host_grid PRIVATE -O1)
