#include <algorithm>

#include "cuda/device/decode_trials.h"
#include "cuda/device/jpeg_decoder.h"
#include "tests/engine/cuda/suites/harness.h"
#include "tests/engine/kernels/image/test_images.h"

using namespace headrace;
using namespace headrace::testing;
using cuda::DecodeTrials;
using cuda_double::Order;
using cuda_double::record;

namespace {

const std::string kBatches = " batches: {type: batch, input: augment, batch_size: 4}\n";

using Rates = std::array<double, DecodeTrials::kAll + 1>;  // by quarters

int settle(DecodeTrials& trials, const Rates& rates) {
  while (!trials.note(10, 10 / rates[trials.quarters()])) {
  }
  return trials.quarters();
}

int settle(const Rates& rates) {
  DecodeTrials trials(30, 100);
  return settle(trials, rates);
}

}  // namespace

class JpegTest : public OnDouble {
  Q_OBJECT

 private slots:
  void initTestCase() { write_photos(photos_, 18); }

  void nvjpeg_gives_the_same_batches_with_engines_or_without() {
    qputenv("HEADRACE_NVJPEG", "always");
    for (const bool engines : {true, false}) {
      for (const Order order : {Order::Lazy, Order::Shuffled}) {
        reset({.order = order, .jpeg_engines = engines});
        verify_same(augmented_photos(photos_) + kBatches, {.run = {.epochs = 2}});
        QCOMPARE(record().jpegs, 36);
      }
    }
  }

  void anything_unusual_is_left_to_the_cpu() {
    qputenv("HEADRACE_NVJPEG", "always");
    const Scratch folder;
    write_photos(folder, 3);
    const Image colour = make_picture({50, 60}, 3);
    folder.write("0/progressive.jpg", encode_jpeg(colour, {.progressive = true}));
    folder.write("0/arithmetic.jpg", encode_jpeg(colour, {.arithmetic = true}));
    folder.write("0/coarse.jpg", encode_jpeg(colour, {.across = 4}));
    folder.write("0/turned.jpg", encode_jpeg(colour, {.exif = exif_block(6)}));
    folder.write("0/grey.jpg", encode_jpeg(make_picture({50, 60}, 1)));
    folder.write("1/cmyk.jpg", encode_jpeg(make_picture({50, 60}, 4)));
    folder.write("1/narrow.jpg", encode_jpeg(make_picture({50, 20}, 3)));
    folder.write("1/png.jpg", encode_png(colour));
    folder.write("1/cut.jpg", encode_jpeg(colour).substr(0, 900));
    verify_same(augmented_photos(folder, "on_error: skip,") + kBatches);
    QCOMPARE(record().jpegs, 3);
  }

  void no_part_of_a_header_passes_for_a_plain_file() {
    const std::string file = photos_.read("0/000.jpg");
    QVERIFY(cuda::is_plain_jpeg(file));
    for (size_t size = 0; size <= file.find("\xFF\xDA") + 4; ++size)
      QVERIFY(!cuda::is_plain_jpeg(file.substr(0, size)));
  }

  void the_cpu_takes_over_from_a_decoder_that_fails() {
    qputenv("HEADRACE_NVJPEG", "always");
    reset({.jpeg_batches_fail = true});
    verify_same(augmented_photos(photos_) + kBatches);
    VERIFY_CONTAINS(run_on("cuda", augmented_photos(photos_) + kBatches).log, "the CPU decodes from here on");
  }

  void only_always_insists_on_nvjpeg() {
    reset({.nvjpeg_starts = false});
    qputenv("HEADRACE_NVJPEG", "always");
    VERIFY_CONTAINS(run_on("cuda", augmented_photos(photos_)).error, "nvJPEG does not start");
    qputenv("HEADRACE_NVJPEG", "sometimes");
    VERIFY_CONTAINS(run_on("cuda", augmented_photos(photos_)).error, "Set it to auto, never or always");
    qunsetenv("HEADRACE_NVJPEG");
    const Trial trial = run_on("cuda", augmented_photos(photos_, "", 25) + kBatches, {.run = {.threads = 1}});
    QCOMPARE(trial.error, "");
    QCOMPARE(trial.node("augment").tuned.at("nvjpeg_percent"), 0);
  }

  void a_run_tries_nvjpeg_and_reports_its_choice() {
    qunsetenv("HEADRACE_NVJPEG");
    const Trial trial =
        run_on("cuda", augmented_photos(photos_, "", 100) + kBatches, {.run = {.threads = 1}});
    QVERIFY(record().jpegs > 0);
    QVERIFY(trial.node("augment").tuned.contains("nvjpeg_percent"));
  }

  void without_engines_small_batches_are_not_tried() {
    qunsetenv("HEADRACE_NVJPEG");
    reset({.jpeg_engines = false});
    const Trial trial = run_on("cuda", augmented_photos(photos_, "", 40) + kBatches, {.run = {.threads = 1}});
    QCOMPARE(trial.node("augment").tuned.at("nvjpeg_engines"), 0);
    QCOMPARE(record().jpegs, 0);
  }

  void trials_keep_only_what_is_clearly_faster() {
    QCOMPARE(settle({100, 80, 200, 200, 200}), 0);
    QCOMPARE(settle({100, 103, 106, 109, 112}), 0);
    QCOMPARE(settle({100, 130, 200, 180, 140}), 2);
    QCOMPARE(settle({100, 130, 200, 400, 900}), 4);
  }

  void trials_follow_a_change() {
    DecodeTrials trials(30, 100);
    QCOMPARE(settle(trials, {100, 130, 200, 180, 140}), 2);
    QCOMPARE(settle(trials, {100, 100, 100, 100, 100}), 1);
    QCOMPARE(settle(trials, {100, 100, 100, 100, 100}), 0);
    QCOMPARE(settle(trials, {100, 130, 200, 400, 300}), 3);
  }

 private:
  Scratch photos_;
};

HEADRACE_SUITE(JpegTest);
#include "jpeg_test.moc"
