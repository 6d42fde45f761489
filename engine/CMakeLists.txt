find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

# One library a folder, so that a folder can only link against the layers below it.
function(headrace_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_library(headrace_${name} STATIC ${sources})
  target_include_directories(headrace_${name} PUBLIC ${PROJECT_SOURCE_DIR}/engine)
  target_link_libraries(headrace_${name} ${ARGN})
endfunction()

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(kernels/image)
