#include <QDir>
#include <QElapsedTimer>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QSignalSpy>
#include <QSlider>
#include <QTableView>
#include <QTest>
#include <QUndoStack>

#include "nodes/catalogue.h"
#include "tests/bench/designer/bench.h"
#include "ui/data/browse_view.h"
#include "ui/data/sample_browser.h"
#include "ui/data/step_pictures.h"
#include "ui/window/main_window.h"

namespace headrace::ui::bench {
namespace {

void open_on(MainWindow& window, const QString& nodes, Qt::Key tab) {
  show_and_wait(window, 1600, 1000);
  window.open(write_file("data.yaml", "headrace: 1\nnodes:\n" + nodes));
  window.activateWindow();
  static_cast<void>(QTest::qWaitForWindowActive(&window));
  QTest::keyClick(&window, tab, Qt::ControlModifier | Qt::ShiftModifier);
}

// The folder in $PHOTOS, or else one made-up photo.
QString photos() {
  QDir().mkpath(scratch_path("photos"));
  QImage noise(125, 94, QImage::Format_RGB32);
  QRandomGenerator(1).fillRange(reinterpret_cast<quint32*>(noise.bits()), noise.sizeInBytes() / 4);
  noise.scaled(500, 375, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).save(scratch_path("photos/1.jpg"));
  return QString("  photos: {type: image_folder, path: '%1'}\n")
      .arg(qEnvironmentVariable("PHOTOS", "photos"));
}

void browse() {
  MainWindow window(builtin_catalogue());
  open_on(window, photos() + "  many: {type: sample, input: photos, balance: label, count: 1000000}\n",
          Qt::Key_F1);
  auto* browser = window.findChild<BrowseView*>()->findChild<SampleBrowser*>();
  const SampleModel& model = browser->model();
  wait_until([&] { return model.sample(0) && model.rows().count == 1'000'000; });
  auto* view = browser->findChild<QTableView*>();
  QScrollBar& bar = *view->verticalScrollBar();
  record_frames("a frame of dragging through a million photos", 200,
                [&](int frame) { bar.setValue(bar.maximum() / 200 * frame); });
  std::vector<double> waits;
  for (int jump = 1; jump < 10; ++jump) {
    QElapsedTimer clock;
    clock.start();
    bar.setValue(bar.maximum() / 10 * jump);
    wait_until([&] { return model.sample(model.number_of(view->indexAt({1, 1}))) != nullptr; });
    waits.push_back(clock.nsecsElapsed() / 1e6);
  }
  record("from a jump among them to its pictures", median(waits), 500, "ms");
}

void studio() {
  MainWindow window(builtin_catalogue());
  open_on(window,
          photos() +
              "  augment: {type: map, input: photos, fn: 'lambda image: "
              "normalize(color_jitter(random_flip(random_resized_crop(decode_image(image), 224)), 0.4, 0.4), "
              "128, 64)'}\n",
          Qt::Key_F3);
  auto* pictures = window.findChild<StepPictures*>();
  QSignalSpy drawn(pictures, &StepPictures::drawn);
  wait_until([&] { return !pictures->draws().rows.empty(); });
  std::vector<double> waits;
  for (int change = 0; change < 30; ++change) {
    QElapsedTimer clock;
    clock.start();
    drawn.clear();
    QTest::keyClick(window.findChild<QSlider*>("color_jitter brightness"), Qt::Key_Right);
    wait_until([&] { return !drawn.empty(); });
    pictures->repaint();
    waits.push_back(clock.nsecsElapsed() / 1e6);
  }
  record("from a slider to the studio's pictures", median(waits), 100, "ms",
         QString::asprintf("worst %.0f", std::ranges::max(waits)));
  window.design().history().setClean();
}

const bool added = add_case("browse", browse) && add_case("studio", studio);

}  // namespace
}  // namespace headrace::ui::bench
