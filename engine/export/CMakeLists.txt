headrace_layer(export PUBLIC headrace_plan PRIVATE headrace_numeric PkgConfig::XXHASH)
# An export takes moments, so compile time matters more than speed.
target_compile_options(headrace_export PRIVATE ${HEADRACE_LIGHT_OPTIMIZATION})

# The scripts and helpers that exports are made from are built into the library as text.
file(GLOB templates CONFIGURE_DEPENDS templates/*.py templates/*.sh)
set(entries "")
foreach(template ${templates})
  get_filename_component(name ${template} NAME)
  file(READ ${template} text)
  string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@entries@" @ONLY)
