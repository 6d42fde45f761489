find_package(Qt6 REQUIRED COMPONENTS Test)
# Its other definitions differ by folder, so no two folders could share a precompiled header. Only QFINDTESTDATA reads them.
set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# Tests spend their time compiling, not running.
add_compile_options(-O0)
# A program must be compiled as the library was whose precompiled header it uses.
add_compile_options(-fPIC)

add_library(headrace_test_support STATIC support/suite.cpp)
target_include_directories(headrace_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(headrace_test_support PUBLIC HEADRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(headrace_test_support PUBLIC Qt6::Test headrace_core)

target_precompile_headers(headrace_test_support PRIVATE ${HEADRACE_COMMON_HEADERS} <QTest>)

add_library(headrace_test_trial STATIC support/trial.cpp)
target_link_libraries(headrace_test_trial PUBLIC headrace_test_support headrace_plan)

# One executable from all the sources under the calling folder, and one CTest entry for each *_test.cpp.
# MAIN replaces the main() that needs no display, and PRECOMPILE the headers that are read once.
function(headrace_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MAIN" "LINK;ENVIRONMENT;PRECOMPILE")
  if(NOT arg_MAIN)
    set(arg_MAIN ${PROJECT_SOURCE_DIR}/tests/support/main.cpp)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_executable(${name}_tests ${sources} ${arg_MAIN})
  set_target_properties(${name}_tests PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE headrace_test_support ${arg_LINK})
  if(arg_PRECOMPILE)
    target_precompile_headers(${name}_tests PRIVATE ${HEADRACE_COMMON_HEADERS} ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${name}_tests REUSE_FROM headrace_test_support)
  endif()
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${sources})
    get_filename_component(suite ${source} NAME_WE)
    add_test(NAME ${name}.${suite} COMMAND ${name}_tests ${suite})
    set_tests_properties(${name}.${suite} PROPERTIES TIMEOUT 240 ENVIRONMENT "${arg_ENVIRONMENT}")
  endforeach()
endfunction()

file(GLOB_RECURSE groups CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
foreach(group ${groups})
  get_filename_component(folder ${group} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
