#include <QApplication>
#include <QCommandLineParser>
#include <clocale>
#include <cstdio>
#include <memory>

#include "nodes/catalogue.h"
#include "ui/style/theme.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) {
  // Qt aborts when it has no display, and --help needs none.
  const bool has_display =
      !(qgetenv("DISPLAY") + qgetenv("WAYLAND_DISPLAY") + qgetenv("QT_QPA_PLATFORM")).isEmpty();
  const auto application = has_display ? std::make_unique<QApplication>(argc, argv)
                                       : std::make_unique<QCoreApplication>(argc, argv);
  std::setlocale(LC_NUMERIC,
                 "C");  // Qt adopts the user's, but files must read as they do on the command line
  QApplication::setOrganizationName("headrace");
  QApplication::setApplicationName("headrace-designer");
  QApplication::setApplicationVersion(HEADRACE_VERSION);

  QCommandLineParser parser;
  parser.setApplicationDescription("Draws an input pipeline, runs it, and shows where its time goes.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addOption({"run", "Run FILE as soon as it is open."});
  parser.addPositionalArgument("FILE", "The pipeline file to open.", "[FILE]");
  if (!parser.parse(QApplication::arguments())) {
    std::fprintf(stderr, "%s See --help.\n", qPrintable(parser.errorText()));
    return 2;
  }
  parser.process(*application);
  const QStringList files = parser.positionalArguments();
  if (files.size() > 1 || (parser.isSet("run") && files.empty())) {
    std::fputs("give one pipeline file: headrace-designer [FILE] [--run]\n", stderr);
    return 2;
  }

  if (!has_display) {
    std::fputs("there is no display to open a window on. To run a pipeline here, use headrace run FILE.\n",
               stderr);
    return 2;
  }

  headrace::ui::apply_theme();
  headrace::ui::MainWindow window(headrace::builtin_catalogue());
  window.show();
  if (!files.empty() && window.open(files.first()) && parser.isSet("run")) window.run();
  return QApplication::exec();
}
