#include <QApplication>
#include <QCommandLineParser>
#include <cstdio>

#include "nodes/catalogue.h"
#include "ui/style/theme.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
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
  parser.process(application);
  const QStringList files = parser.positionalArguments();
  if (files.size() > 1 || (parser.isSet("run") && files.empty())) {
    std::fputs("give one pipeline file: headrace-designer [FILE] [--run]\n", stderr);
    return 2;
  }

  headrace::ui::apply_theme();
  headrace::ui::MainWindow window(headrace::builtin_catalogue());
  window.show();
  if (!files.empty() && window.open(files.first()) && parser.isSet("run")) window.run();
  return QApplication::exec();
}
