# Built only on request: ninja -C build designer_bench
if(HEADRACE_DESIGNER)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(designer_bench EXCLUDE_FROM_ALL ${sources})
  set_target_properties(designer_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(designer_bench PRIVATE headrace_ui Qt6::Test)
endif()
