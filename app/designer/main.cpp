#include <QApplication>
#include <QCommandLineParser>
#include <clocale>
#include <cstdio>
#include <memory>

#include "nodes/catalogue.h"
#include "recording/watching.h"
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
  parser.addOption(
      {"watch", "Watch the newest job that allows it; or, if FILE is a job's socket, that one."});
  parser.addPositionalArgument("FILE", "The pipeline file, or the trace, to open.", "[FILE]");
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

  std::vector<headrace::WatchedJob> jobs;
  if (parser.isSet("watch")) {
    jobs = files.empty()
               ? headrace::watched_jobs()
               : std::vector{headrace::WatchedJob{files.first().toStdString(), files.first().toStdString()}};
    if (jobs.empty()) {
      std::fputs(
          "there is no job to watch. Start one with headrace run --watch, or with watch=True in Python.\n",
          stderr);
      return 1;
    }
  }

  if (!has_display) {
    std::fputs("there is no display to open a window on. To run a pipeline here, use headrace run FILE.\n",
               stderr);
    return 2;
  }

  headrace::ui::apply_theme();
  headrace::ui::MainWindow window(headrace::builtin_catalogue());
  if (files.empty() && jobs.empty()) window.show_welcome();
  window.show();
  if (!jobs.empty()) {
    window.watch(jobs.front());
  } else if (!files.empty() && window.open(files.first()) && parser.isSet("run")) {
    window.run();
  }
  return QApplication::exec();
}
