add_library(kill_switch MODULE kill_switch.cpp)
set_target_properties(kill_switch PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
