#include <algorithm>

#include "cuda/device/jpeg_decoder.h"
#include "tests/engine/cuda/suites/harness.h"
#include "tests/engine/kernels/image/test_images.h"

using namespace headrace;
using namespace headrace::testing;
using cuda_double::Order;
using cuda_double::record;

namespace {

const std::string kBatches = " batches: {type: batch, input: augment, batch_size: 4}\n";

const std::string kOnGpu = "decoder: gpu,";

}  // namespace

class JpegTest : public OnDouble {
  Q_OBJECT

 private slots:
  void initTestCase() { write_photos(photos_, 18); }

  void nvjpeg_gives_the_same_batches_with_engines_or_without() {
    for (const bool engines : {true, false}) {
      for (const Order order : {Order::Lazy, Order::Shuffled}) {
        reset({.order = order, .jpeg_engines = engines});
        verify_same(augmented_photos(photos_, kOnGpu) + kBatches, {.run = {.epochs = 2}});
        QCOMPARE(record().jpegs, 36);
      }
    }
  }

  void anything_unusual_is_left_to_the_cpu() {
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
    verify_same(augmented_photos(folder, kOnGpu + "on_error: skip,") + kBatches);
    QCOMPARE(record().jpegs, 3);
  }

  void no_part_of_a_header_passes_for_a_plain_file() {
    const std::string file = photos_.read("0/000.jpg");
    QVERIFY(cuda::is_plain_jpeg(file));
    for (size_t size = 0; size <= file.find("\xFF\xDA") + 4; ++size)
      QVERIFY(!cuda::is_plain_jpeg(file.substr(0, size)));
  }

  void the_cpu_takes_over_from_a_decoder_that_fails() {
    reset({.jpeg_batches_fail = true});
    verify_same(augmented_photos(photos_, kOnGpu) + kBatches);
    VERIFY_CONTAINS(run_on("cuda", augmented_photos(photos_, kOnGpu) + kBatches).log,
                    "the CPU decodes from here on");
  }

  void only_a_map_that_asks_uses_nvjpeg() {
    verify_same(augmented_photos(photos_, "", 20) + kBatches);
    QCOMPARE(record().jpegs, 0);
    reset({.nvjpeg_starts = false});
    VERIFY_CONTAINS(run_on("cuda", augmented_photos(photos_, kOnGpu)).error, "nvJPEG does not start");
    VERIFY_CONTAINS(run_on("cpu", augmented_photos(photos_, kOnGpu)).log, "needs the map on a GPU");
  }

  void regions_are_decoded_only_by_versions_that_get_their_edges_right() {
    for (const auto& [version, regions] :
         {std::pair(std::pair(12, 4), 0), {{13, 1}, 0}, {{13, 2}, 18}, {{14, 0}, 18}}) {
      reset({.nvjpeg_version = version});
      verify_same(augmented_photos(photos_, kOnGpu) + kBatches);
      QCOMPARE(record().jpegs, 18);
      QCOMPARE(record().jpeg_regions, regions);
    }
  }

  void engines_that_a_container_hides_are_missed() {
    for (const int architecture : {90, 86}) {
      reset({.architecture = architecture, .jpeg_engines = false});
      const std::string log = run_on("cuda", augmented_photos(photos_, kOnGpu) + kBatches).log;
      QCOMPARE(log.find("compute,utility,video") != std::string::npos, architecture == 90);
    }
  }

 private:
  Scratch photos_;
};

HEADRACE_SUITE(JpegTest);
#include "jpeg_test.moc"
