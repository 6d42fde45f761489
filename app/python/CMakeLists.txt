# The tests run under Debian's interpreter. scikit-build-core names its own.
if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/installer/nanobind.sh
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/nanobind/cmake NO_DEFAULT_PATH)

# The extension lies in lib/, where the engine looks for the Parquet reader: see formats/records/parquet.cpp.
set(package ${CMAKE_BINARY_DIR}/python/headrace)
file(GLOB sources CONFIGURE_DEPENDS extension/*.cpp)
nanobind_add_module(headrace_python NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(headrace_python PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package}/lib)
target_include_directories(headrace_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(headrace_python PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headrace_python PRIVATE headrace_plan headrace_recording)
# Its copies of fmt and the rest must not meet those of PyTorch or TensorFlow.
target_link_options(headrace_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # not ours to lint

if(SKBUILD)
  # auditwheel copies Arrow from here, under names that no pyarrow has.
  set_target_properties(headrace_parquet PROPERTIES INSTALL_RPATH ${HEADRACE_ARROW}/pyarrow)
  file(GLOB arrow_notices ${HEADRACE_ARROW}/*.dist-info/licenses/*)
  install(FILES ${arrow_notices} DESTINATION headrace/licenses/arrow)
  install(TARGETS headrace headrace_python headrace_parquet headrace_sound headrace_tiff
          RUNTIME DESTINATION headrace/bin LIBRARY DESTINATION headrace/lib)
  return()
endif()

# Links lay out the same package in the build folder, for PYTHONPATH=build/python.
file(MAKE_DIRECTORY ${package}/bin ${package}/lib)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/headrace headrace/*.py)
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/headrace/${module} ${package}/${module} SYMBOLIC)
endforeach()
foreach(built bin/headrace lib/libheadrace_parquet.so lib/libheadrace_sound.so lib/libheadrace_tiff.so)
  file(CREATE_LINK ../../../${built} ${package}/${built} SYMBOLIC)
endforeach()
