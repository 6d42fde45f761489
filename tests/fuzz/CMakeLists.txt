pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(headrace_fuzz_targets STATIC ${sources} ../engine/kernels/image/test_images.cpp
            ${PROJECT_SOURCE_DIR}/engine/parquet_plugin/dictionary_indices.cpp)
target_compile_definitions(headrace_fuzz_targets PRIVATE ${HEADRACE_HWY_TARGETS})
target_include_directories(headrace_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(headrace_fuzz_targets PUBLIC headrace_plan headrace_recording headrace_cache headrace_image headrace_audio headrace_video
                      PkgConfig::IMAGE_CODECS PkgConfig::ISAL PkgConfig::HWY)

# Only tests/sanitize.sh, with Clang, can link it. Other builds keep its source compiling.
add_library(headrace_fuzzer_entry OBJECT fuzzer.cpp)
target_link_libraries(headrace_fuzzer_entry PUBLIC headrace_fuzz_targets)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE headrace_fuzzer_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer
      LINKER:--wrap=_ZN8headrace5cache11checksum_ofESt17basic_string_viewIcSt11char_traitsIcEE)
endif()
