cmake_minimum_required(VERSION 3.25)
project(Headrace VERSION 0.1.0 LANGUAGES C CXX)

option(HEADRACE_DESIGNER "Build the desktop application (needs Qt 6)" ON)
option(HEADRACE_TESTS "Build the tests (needs Qt Test)" ON)
option(HEADRACE_UNITY "Compile each folder as one file, which halves a whole build" ON)
option(HEADRACE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# Contraction would round a fused loop differently from the same steps run apart.
add_compile_options(-ffp-contract=off -fno-semantic-interposition
                    -Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 reports overlaps that do not exist inside std::string (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# In a unity build it takes each source file for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(HEADRACE_WERROR)
  add_compile_options(-Werror)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # The sloppiness is what ccache asks for before it caches users of a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()
set(HEADRACE_COMMON_HEADERS <algorithm> <atomic> <chrono> <filesystem> <fstream> <functional> <map> <memory> <mutex>
    <optional> <random> <set> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>)
# For code that is not hot. From GCC 13, -O2 implies two more flags, and its precompiled header insists on them.
set(HEADRACE_LIGHT_OPTIMIZATION -O1)
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-munroll-only-small-loops HEADRACE_HAS_UNROLL_FLAG)
if(HEADRACE_HAS_UNROLL_FLAG)
  list(APPEND HEADRACE_LIGHT_OPTIMIZATION -munroll-only-small-loops -mvzeroupper)
endif()
add_link_options(LINKER:--as-needed)
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_package(PkgConfig REQUIRED)

# Compiles a target's files by folder, apart from those with options of their own.
function(headrace_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_subdirectory(engine)
add_subdirectory(app/cli)
if(HEADRACE_DESIGNER)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts DBus Svg)
  add_subdirectory(ui)
  add_subdirectory(app/designer)
endif()
# pip builds the Python package through scikit-build-core, and the tests need it too.
if(SKBUILD OR HEADRACE_TESTS)
  add_subdirectory(app/python)
endif()
if(NOT SKBUILD)
  add_subdirectory(app/library)
  add_subdirectory(installer/debian)
endif()
if(HEADRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
