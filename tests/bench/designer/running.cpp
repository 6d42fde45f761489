#include <QApplication>
#include <QDir>
#include <QElapsedTimer>
#include <QImage>
#include <QJsonObject>
#include <QProcess>
#include <QPushButton>
#include <QRandomGenerator>
#include <QTest>
#include <algorithm>
#include <cstdio>

#include "core/process_memory.h"
#include "core/work.h"
#include "nodes/catalogue.h"
#include "plan/run.h"
#include "tests/bench/designer/bench.h"
#include "ui/preview/preview.h"
#include "ui/window/main_window.h"

namespace headrace::ui::bench {
namespace {

constexpr int kRounds = 5;
constexpr int kPairs = 11;
constexpr double kMiB = 1 << 20;

struct Workload {
  const char* name;
  const char* nodes;  // the last is called `out`
  int elements;       // enough for about two seconds on two cores
};

const Workload kPhotos{"photos on every core", R"(
  files: {type: image_folder, path: photos}
  again: {type: repeat, input: files}
  augment: {type: map, input: again, fn: "lambda image: float32(random_flip(random_resized_crop(decode_image(image), 224))) / 255"}
  batches: {type: batch, input: augment, batch_size: 32}
  out: {type: prefetch, input: batches})",
                       300};
const Workload kNumbers{"cheap numbers", R"(
  numbers: {type: range, stop: 1000000000000}
  doubled: {type: map, input: numbers, fn: "lambda value: value * 2 + 1"}
  out: {type: batch, input: doubled, batch_size: 256})",
                        2'000'000};
const Workload kStorage{"slow storage", R"(
  records: {type: simulated, count: 1000000000, read_ms: 1, bytes: 100000}
  parsed: {type: map, input: records, fn: "def parse(value):\n    sleep(10)\n    return value"}
  out: {type: prefetch, input: parsed})",
                        1500};

void write_photos() {
  if (!QDir().mkdir(scratch_path("photos"))) return;
  QRandomGenerator random(1);
  for (int index = 0; index < 32; ++index) {
    QImage noise(125, 94, QImage::Format_RGB32);
    random.fillRange(reinterpret_cast<quint32*>(noise.bits()), noise.sizeInBytes() / 4);
    const QImage photo = noise.scaled(500, 375, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    if (!photo.save(scratch_path(QString("photos/%1.jpg").arg(index)))) qFatal("Qt cannot write JPEG files");
  }
}

QString write_pipeline(const Workload& workload, bool endless) {
  write_photos();
  const QString end =
      endless ? "" : QString("\n  some: {type: take, input: out, count: %1}").arg(workload.elements);
  return write_file("pipeline.yaml", QString("headrace: 1\nnodes:") + workload.nodes + end + "\n");
}

struct Designer : MainWindow {
  explicit Designer(const QString& file) : MainWindow(builtin_catalogue()) {
    show_and_wait(*this, 1600, 1000);
    if (!open(file)) qFatal("the pipeline did not open");
    wait_until([this] { return checker().up_to_date(); });
  }

  void click_run_or_stop() { QTest::mouseClick(findChild<QPushButton*>("run"), Qt::LeftButton); }

  void run_for(double seconds) {
    wait_until([&] { return runner().report().seconds >= seconds || !runner().busy(); }, 50);
    if (!runner().busy()) qFatal("the run ended: %s", runner().problem().message.c_str());
  }
};

// As `headrace run` does it, but in this process, whose memory is as warm as the window's.
double headless_seconds(const QString& file) {
  Run run(check_document(Document::load(file.toStdString()), builtin_catalogue()));
  std::thread([&] { run.execute(); }).join();
  return run.profile()->report().seconds;
}

void wait_until_idle() {
  for (std::clock_t before = 0; std::clock() - before > CLOCKS_PER_SEC / 200;) {
    before = std::clock();
    QTest::qWait(500);
  }
}

// In pairs, so that a machine whose speed drifts treats both alike.
void watch(const Workload& workload) {
  const QString file = write_pipeline(workload, false);
  Designer designer(file);
  std::vector<double> slowings;
  std::vector<double> drawing;
  for (int round = 0; round < kPairs; ++round) {
    const double drawn_before = thread_cpu_seconds();
    designer.click_run_or_stop();
    wait_until([&] { return !designer.runner().busy(); }, 100);
    if (designer.runner().state() != Runner::State::Done)
      qFatal("%s", designer.runner().problem().message.c_str());
    drawing.push_back((thread_cpu_seconds() - drawn_before) / designer.runner().report().seconds * 100);
    wait_until_idle();  // the advisor measures after a run
    slowings.push_back((designer.runner().report().seconds / headless_seconds(file) - 1) * 100);
  }
  record(QString("slowing by being watched: ") + workload.name, median(slowings), 5, "%",
         QString::asprintf("median of %d pairs, from %.1f to %.1f; drawing took %.1f%% of one core", kPairs,
                           std::ranges::min(slowings), std::ranges::max(slowings), median(drawing)));
}

void stop() {
  for (const Workload& workload : {kPhotos, kNumbers, kStorage}) {
    Designer designer(write_pipeline(workload, true));
    double worst = 0;
    for (int round = 0; round < kRounds; ++round) {
      designer.click_run_or_stop();
      designer.run_for(0.3 + 0.07 * round);
      QElapsedTimer clock;
      clock.start();
      designer.click_run_or_stop();
      wait_until([&] { return !designer.runner().busy(); });
      worst = std::max(worst, clock.nsecsElapsed() / 1e6);
    }
    record(QString("from Stop to stopped: ") + workload.name, worst, 200, "ms",
           QString("worst of %1").arg(kRounds));
  }
}

void start() {
  const QString file = write_pipeline(kPhotos, false);
  std::vector<double> times;
  for (int round = 0; round < kRounds; ++round) {
    QElapsedTimer clock;
    clock.start();
    QProcess window;
    window.start(QApplication::applicationFilePath(), {kStartOption, file});
    if (!window.waitForReadyRead())
      qFatal("the window did not start: %s", window.readAllStandardError().constData());
    times.push_back(clock.nsecsElapsed() / 1e6);
    window.waitForFinished();
  }
  record("from starting to a painted window with its file checked", median(times), 500, "ms",
         QString::asprintf("median of %d; worst %.0f", kRounds, std::ranges::max(times)));
}

// A step for each element, and short epochs, fill every record in a minute or two. From then on the resident
// size goes up and down as old spans are merged, so it is the peaks that are compared.
void endless() {
  constexpr int kSeconds = 300;
  Designer designer(write_file("endless.yaml", R"(headrace: 1
nodes:
  numbers: {type: range, stop: 20}
  doubled: {type: map, input: numbers, num_parallel_calls: 1, fn: "lambda value: value * 2"}
  pairs: {type: batch, input: doubled, batch_size: 2}
  train: {type: consumer, input: pairs, step_ms: 0.000001, epochs: 1000000000}
)"));
  designer.click_run_or_stop();
  std::array<double, 3> peaks{};
  for (int tick = 0; tick < kSeconds * 4; ++tick) {
    designer.run_for((tick + 1) / 4.0);
    double& peak = peaks[tick * peaks.size() / (kSeconds * 4)];
    peak = std::max(peak, resident_bytes() / kMiB);
  }
  record("growth of an endless run's window, in its last third", (peaks[2] / peaks[1] - 1) * 100, 5, "%",
         QString::asprintf("%.0f, %.0f and %.0f MiB resident; %.1f million steps in %d s", peaks[0], peaks[1],
                           peaks[2], designer.runner().report().elements / 1e6, kSeconds));
}

const bool added = add_case("start", start) && add_case("stop", stop) && add_case("endless", endless) &&
                   add_case("watch_photos", [] { watch(kPhotos); }) &&
                   add_case("watch_numbers", [] { watch(kNumbers); }) &&
                   add_case("watch_storage", [] { watch(kStorage); });

}  // namespace

int start_with(const QString& file) {
  Designer designer(file);
  designer.repaint();
  std::puts("usable");
  return std::fflush(stdout);
}

int time_file(const QString& file) {
  MainWindow window(builtin_catalogue());
  show_and_wait(window, 1600, 1000);
  QElapsedTimer clock;
  clock.start();
  if (!window.open(file)) return 1;
  const Preview& preview = *window.findChild<Preview*>();
  wait_until([&] { return window.checker().up_to_date() && preview.up_to_date(); });
  std::printf("%f\n", clock.nsecsElapsed() / 1e9);
  wait_until_idle();
  clock.start();
  QTest::mouseClick(window.findChild<QPushButton*>("run"), Qt::LeftButton);
  wait_until([&] { return !window.runner().busy(); });
  std::printf("%f\n", clock.nsecsElapsed() / 1e9);
  return window.runner().state() == Runner::State::Done && !preview.samples().items.empty() ? 0 : 1;
}

}  // namespace headrace::ui::bench
