#pragma once

#include <QObject>
#include <QTest>
#include <string>

#include "core/error.h"

namespace headrace::testing {

bool register_suite(const char* source_file, QObject* (*create)());

// Runs the suite whose file is named by the first argument (the rest go to Qt Test), or else all of them.
int run_suites(int argc, char** argv);

// The message of the Error that `action` throws; empty if it throws none.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace headrace::testing

// Ends every *_test.cpp, before its moc include.
#define HEADRACE_SUITE(Class)                     \
  [[maybe_unused]] static const bool registered = \
      headrace::testing::register_suite(__FILE__, []() -> QObject* { return new Class; })  // NOLINT

#define VERIFY_CONTAINS(text, part)                                           \
  do {                                                                        \
    const std::string whole_text(text);                                       \
    QVERIFY2(whole_text.find(part) != std::string::npos, whole_text.c_str()); \
  } while (false)
