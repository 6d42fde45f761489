# Debian's interpreter, which has Debian's NumPy and pytest.
add_test(NAME python COMMAND /usr/bin/python3 -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT HEADRACE_BUILD=${CMAKE_BINARY_DIR})
