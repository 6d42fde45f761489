# Apache Arrow stays in a library of its own, which is loaded when a parquet node is first used.
file(STRINGS ${PROJECT_SOURCE_DIR}/installer/arrow_version.txt arrow_version)
set(cache $ENV{XDG_CACHE_HOME})
if(NOT cache)
  set(cache $ENV{HOME}/.cache)
endif()
set(HEADRACE_ARROW ${cache}/headrace/arrow-${arrow_version} CACHE INTERNAL "Where installer/arrow.sh puts Arrow")

file(GLOB arrow_libraries CONFIGURE_DEPENDS
     ${HEADRACE_ARROW}/pyarrow/libarrow.so.* ${HEADRACE_ARROW}/pyarrow/libparquet.so.*)
if(NOT arrow_libraries)
  message(STATUS "Apache Arrow is missing, so this build cannot read Parquet. installer/arrow.sh fetches it.")
  return()
endif()

add_library(headrace_parquet MODULE arrow_reader.cpp arrow_writer.cpp dictionary_indices.cpp leaf_reader.cpp pages.cpp
            ../core/instruction_sets.cpp)
set_target_properties(headrace_parquet PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib CXX_VISIBILITY_PRESET hidden)
target_include_directories(headrace_parquet PRIVATE ${PROJECT_SOURCE_DIR}/engine)
target_include_directories(headrace_parquet SYSTEM PRIVATE ${HEADRACE_ARROW}/pyarrow/include)
target_compile_definitions(headrace_parquet PRIVATE ${HEADRACE_HWY_TARGETS})
target_link_libraries(headrace_parquet PRIVATE ${arrow_libraries} PkgConfig::HWY)
add_dependencies(headrace_formats headrace_parquet)
