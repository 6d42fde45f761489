# It lies in lib/, where the engine looks for its plug-ins.
add_library(headrace_loader SHARED loader.cpp)
set_target_properties(headrace_loader PROPERTIES EXPORT_NAME loader SOVERSION 1 CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(headrace_loader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(headrace_loader PUBLIC cxx_std_17)
target_link_libraries(headrace_loader PRIVATE headrace_plan)
target_link_options(headrace_loader PRIVATE LINKER:--exclude-libs,ALL)

add_executable(count_batches example/count_batches.cpp)
target_link_libraries(count_batches PRIVATE headrace_loader)
