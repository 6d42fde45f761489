#include "tests/support/suite.h"

#include <QFileInfo>
#include <map>
#include <memory>

namespace headrace::testing {
namespace {

std::map<QString, QObject* (*)()>& suites() {
  static std::map<QString, QObject* (*)()> by_file;
  return by_file;
}

}  // namespace

bool register_suite(const char* source_file, QObject* (*create)()) {
  return suites().emplace(QFileInfo(source_file).baseName(), create).second;
}

int run_suites(int argc, char** argv) {
  QStringList arguments(argv, argv + argc);
  const QString wanted = argc > 1 ? arguments.takeAt(1) : QString();
  if (!wanted.isEmpty() && !suites().contains(wanted)) {
    qCritical("there is no suite in a file called %s.cpp", qPrintable(wanted));
    return 2;
  }
  // Qt 6.4's own handler prints for ever after an uncaught exception.
  arguments << "-nocrashhandler";
  int failures = 0;
  for (const auto& [name, create] : suites()) {
    if (!wanted.isEmpty() && name != wanted) continue;
    const std::unique_ptr<QObject> suite(create());
    failures += QTest::qExec(suite.get(), arguments);
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace headrace::testing
