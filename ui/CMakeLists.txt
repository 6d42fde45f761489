file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(headrace_ui STATIC ${sources})
set_target_properties(headrace_ui PROPERTIES AUTOMOC ON)
headrace_unity(headrace_ui)
target_include_directories(headrace_ui PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(headrace_ui PUBLIC headrace_advisor headrace_export headrace_inspect headrace_recording headrace_stats Qt6::Widgets PRIVATE headrace_audio headrace_image headrace_video Qt6::Charts Qt6::DBus Qt6::Svg)
# The window's time is spent inside Qt, so optimising harder would only slow the build.
target_compile_options(headrace_ui PRIVATE -O1)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB bundled CONFIGURE_DEPENDS ${resources}/examples/*.yaml ${resources}/examples/*.py ${resources}/*.svg)
qt_add_resources(headrace_ui resources PREFIX / BASE ${resources} FILES ${bundled})
file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
qt_add_resources(headrace_ui manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR} FILES ${manual} ${PROJECT_SOURCE_DIR}/README.md
                 ${PROJECT_SOURCE_DIR}/CHANGELOG.md)

# Reading Qt's headers once takes two thirds off each file's compile time.
target_precompile_headers(headrace_ui PRIVATE ${HEADRACE_COMMON_HEADERS} <QtWidgets>)
