// The designer's benchmark: designer_bench [CASE...]. It prints a Markdown table, and exits with 1 if a
// target is missed. It measures time, so run it on an idle machine.

#include <QApplication>
#include <QElapsedTimer>
#include <QTemporaryDir>
#include <QTest>
#include <QTimer>
#include <QWidget>
#include <algorithm>
#include <clocale>
#include <cstdio>
#include <map>

#include "tests/bench/designer/bench.h"
#include "ui/style/theme.h"

namespace headrace::ui::bench {
namespace {

constexpr double kFrameMs = 16;

bool all_met = true;

std::map<QString, void (*)()>& cases() {
  static std::map<QString, void (*)()> cases;
  return cases;
}

int run_cases(QStringList names) {
  QStringList known;
  for (const auto& [name, measure] : cases()) known << name;
  for (const QString& name : names) {
    if (known.contains(name)) continue;
    std::fprintf(stderr, "there is no case called %s. Choose from: %s.\n", qPrintable(name),
                 qPrintable(known.join(", ")));
    return 2;
  }
  std::printf("| on %s | measured | limit | | |\n|---|---|---|---|---|\n",
              qPrintable(QApplication::platformName()));
  if (names.empty()) names = known;
  for (const QString& name : names) cases().at(name)();
  return all_met ? 0 : 1;
}

}  // namespace

bool add_case(const char* name, void (*measure)()) { return cases().emplace(name, measure).second; }

void record(const QString& what, double figure, double limit, const QString& unit, const QString& remark) {
  all_met &= figure < limit;
  std::printf("| %s | %.1f %s | %g %s | %s | %s |\n", qPrintable(what), figure, qPrintable(unit), limit,
              qPrintable(unit), figure < limit ? "met" : "MISSED", qPrintable(remark));
  std::fflush(stdout);
}

void record_frames(const QString& what, int frames, const std::function<void(int frame)>& step) {
  std::vector<double> times;
  for (int frame = 0; frame < frames; ++frame) {
    QElapsedTimer clock;
    clock.start();
    step(frame);
    QCoreApplication::sendPostedEvents();
    QCoreApplication::processEvents();
    times.push_back(clock.nsecsElapsed() / 1e6);
  }
  std::ranges::sort(times);
  record(what, times[times.size() * 95 / 100], kFrameMs, "ms",
         QString::asprintf("95th percentile; median %.1f, worst %.1f", median(times), times.back()));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

QString scratch_path(const QString& name) {
  static const QTemporaryDir folder;
  return folder.filePath(name);
}

QString write_file(const QString& name, const QString& text) {
  QFile file(scratch_path(name));
  if (!file.open(QIODevice::WriteOnly) || file.write(text.toUtf8()) < 0)
    qFatal("%s", qPrintable(file.errorString()));
  return file.fileName();
}

void show_and_wait(QWidget& window, int width, int height) {
  window.resize(width, height);
  window.show();
  if (!QTest::qWaitForWindowExposed(&window)) qFatal("the window did not appear");
}

void wait_until(const std::function<bool()>& done, int polling_ms) {
  QEventLoop loop;
  QTimer poll;
  QObject::connect(&poll, &QTimer::timeout, [&] {
    if (done()) loop.quit();
  });
  poll.start(polling_ms);
  loop.exec();
}

}  // namespace headrace::ui::bench

int main(int argc, char** argv) {
  using namespace headrace::ui;
  // Nothing of the user's own settings or recovered work.
  qputenv("XDG_CONFIG_HOME", bench::scratch_path("config").toUtf8());
  qputenv("XDG_DATA_HOME", bench::scratch_path("data").toUtf8());
  if ((qgetenv("DISPLAY") + qgetenv("WAYLAND_DISPLAY")).isEmpty()) qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  std::setlocale(LC_NUMERIC, "C");
  QApplication::setOrganizationName("headrace");
  QApplication::setQuitOnLastWindowClosed(false);
  apply_theme();
  const QStringList arguments = QApplication::arguments().mid(1);
  if (arguments.value(0) == "--time") return bench::time_file(arguments.value(1));
  return arguments.value(0) == bench::kStartOption ? bench::start_with(arguments.value(1))
                                                   : bench::run_cases(arguments);
}
