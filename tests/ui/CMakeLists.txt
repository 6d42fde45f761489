if(HEADRACE_DESIGNER)
  find_package(Qt6 REQUIRED COMPONENTS Network)
  headrace_tests(ui MAIN ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp LINK headrace_ui Qt6::Network
                 PRECOMPILE <QtWidgets> <QTest>)
  target_compile_definitions(ui_tests PRIVATE HEADRACE_CLI="$<TARGET_FILE:headrace>")
  add_dependencies(ui_tests headrace)
endif()
