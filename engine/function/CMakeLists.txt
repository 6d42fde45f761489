headrace_layer(function
  PUBLIC headrace_core
  PRIVATE headrace_audio headrace_image headrace_io headrace_numeric TBB::tbb PkgConfig::XXHASH)

# The standard library is built in as text.
file(GLOB library CONFIGURE_DEPENDS stdlib/*.fn)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${library} OUTPUT_VARIABLE text)
file(CONFIGURE OUTPUT stdlib.inc CONTENT "R\"stdlib(@text@)stdlib\"\n" @ONLY)
target_include_directories(headrace_function PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# These run once for each signature, so their compile time matters more than their speed.
file(GLOB front_end syntax/*.cpp trace/*.cpp passes/*.cpp)
set_source_files_properties(${front_end} PROPERTIES COMPILE_OPTIONS -O1)
