headrace_layer(python_workers PUBLIC headrace_runtime headrace_formats)

# The workers' program is built into the library as text, so that an interpreter needs nothing of ours.
file(READ worker.py program)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker.py)
file(CONFIGURE OUTPUT worker.inc CONTENT "R\"python(@program@)python\"\n" @ONLY)
target_include_directories(headrace_python_workers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
