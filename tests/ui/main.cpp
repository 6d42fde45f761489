#include <QApplication>
#include <QTemporaryDir>

#include "tests/support/suite.h"
#include "ui/style/theme.h"

int main(int argc, char** argv) {
  // No display, and nothing of the user's own settings or recovered work.
  const QTemporaryDir home;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("XDG_CONFIG_HOME", home.filePath("config").toUtf8());
  qputenv("XDG_DATA_HOME", home.filePath("data").toUtf8());
  qputenv("XDG_RUNTIME_DIR", home.path().toUtf8());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("headrace");
  headrace::ui::apply_theme();
  return headrace::testing::run_suites(argc, argv);
}
