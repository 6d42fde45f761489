#include <map>
#include <numeric>

#include "function/image/steps.h"
#include "tests/engine/image_functions/harness.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

using Levels = std::vector<uint8_t>;

// One row, with no axis of channels: 1, 2, 3...
Tensor counting(int width) {
  Tensor row = Tensor::empty(DType::UInt8, {1, width});
  std::iota(row.values<uint8_t>().begin(), row.values<uint8_t>().end(), 1);
  return row;
}

std::string result_type(const std::string& expression, const TensorType& type) {
  return to_string(compile(expression, type)->output()->at(0).type);
}

std::string mistake(const std::string& expression, const TensorType& type = kAnyRgb) {
  return error_of([&] { compile(expression, type); });
}

std::map<Levels, int> tally(const std::string& expression, const Tensor& element, int count) {
  std::map<Levels, int> seen;
  for (const Outcome& outcome : run_copies(expression, element, count)) ++seen[outcome.bytes()];
  return seen;
}

Rect random_resized_crop_of(Size size, uint64_t position) {
  static const auto step = fn::random_resized_crop_step({0.08, 1}, {0.75, 4.0 / 3}, image::Filter::Bilinear);
  return step->plan(size, {{8, 8}}, {RandomKey(1), position}).crop.value();
}

}  // namespace

class ImageBuiltinsTest : public QObject {
  Q_OBJECT

 private slots:
  void shapes_are_known_wherever_they_can_be() {
    QCOMPARE(result_type("decode_image(x, channels=1)", kFile), "uint8[?,?,1]");
    QCOMPARE(result_type("resize(x, 256)", kAnyRgb), "uint8[?,?,3]");
    QCOMPARE(result_type("resize(x, 256)", {DType::UInt8, {375, 500, 3}}), "uint8[256,341,3]");
    QCOMPARE(result_type("resize(x, [9, 14])", {DType::Float32, {28, 28}}), "float32[9,14]");
    QCOMPARE(result_type("random_flip(center_crop(x, 224))", kAnyRgb), "uint8[224,224,3]");
    QCOMPARE(result_type("normalize(random_resized_crop(x, [8, 6]), 1, 2)", kAnyRgb), "float32[8,6,3]");
  }

  void decode_image_takes_its_options() {
    const Tensor file = tensor_of(encode_jpeg(make_picture({4, 6}, 3), {.exif = exif_block(8)}));
    QCOMPARE(to_string(run_once("decode_image(x)", file).value.type()), "uint8[6,4,3]");
    QCOMPARE(to_string(run_once("decode_image(x, 4, orient=False)", file).value.type()), "uint8[4,6,4]");
    VERIFY_CONTAINS(run_once("decode_image(x)", tensor_of("")).error,
                    "decode_image: the image file is empty");
  }

  void sizes_may_be_computed() {
    const std::vector images{tensor_of(make_picture({8, 6}, 3)), tensor_of(make_picture({4, 10}, 3)),
                             tensor_of(make_picture({1, 9}, 3))};
    const auto halves =
        run(*compile("resize(x, [x.shape[0] // 2, x.shape[1] // 2])", kAnyRgb), images, kAnyRgb);
    QVERIFY(halves[0] == run_once("resize(x, [4, 3])", images[0]));
    QVERIFY(halves[1] == run_once("resize(x, [2, 5])", images[1]));
    VERIFY_CONTAINS(halves[2].error, "resize: size must be at least 1, not 0");
  }

  void center_crop_rounds_as_torchvision_does() {
    QCOMPARE(run_once("center_crop(x, [1, 2])", counting(3)).bytes(), (Levels{1, 2}));
    QCOMPARE(run_once("center_crop(x, [1, 2])", counting(5)).bytes(), (Levels{3, 4}));
    QCOMPARE(run_once("center_crop(x, [1, 2])", counting(7)).bytes(), (Levels{3, 4}));
    QCOMPARE(run_once("center_crop(x, [1, 5])", counting(2)).bytes(), (Levels{0, 1, 2, 0, 0}));
  }

  void random_crop_takes_every_place_equally_often() {
    auto seen = tally("random_crop(x, [1, 2], padding=[1, 0])", counting(3), 4000);
    for (const Levels& crop : {Levels{0, 1}, Levels{1, 2}, Levels{2, 3}, Levels{3, 0}})
      QVERIFY(std::abs(seen[crop] - 1000) < 120);
    QCOMPARE(seen.size(), 4U);
    QCOMPARE(run_once("random_crop(x, [2, 3], padding=[0, 1, 1, 0])", counting(2)).bytes(),
             (Levels{0, 0, 0, 1, 2, 0}));
    VERIFY_CONTAINS(run_once("random_crop(x, 2)", counting(3)).error,
                    "cannot crop [2, 2] from an image of [1, 3]");
  }

  void flips_have_their_probability_and_are_independent() {
    const Levels flipped{2, 1};
    QVERIFY(std::abs(tally("random_flip(x)", counting(2), 4000)[flipped] - 2000) < 130);
    QVERIFY(std::abs(tally("random_flip(x, p=0.1)", counting(2), 4000)[flipped] - 400) < 80);
    QVERIFY(std::abs(tally("random_flip(random_flip(x))", counting(2), 4000)[flipped] - 2000) < 130);
  }

  void random_resized_crops_are_spread_as_torchvisions() {
    constexpr int kDraws = 20'000;
    const Size size{375, 500};
    double area = 0;
    double middle = 0;
    int wide = 0;
    for (int i = 0; i < kDraws; ++i) {
      const Rect crop = random_resized_crop_of(size, i);
      QVERIFY(crop.top >= 0 && crop.left >= 0 && crop.bottom() <= size.height && crop.right() <= size.width);
      const double ratio = 1.0 * crop.width / crop.height;
      QVERIFY(ratio > 0.74 && ratio < 1.35 && crop.size().pixels() > 0.079 * size.pixels());
      area += 1.0 * crop.size().pixels() / size.pixels();
      middle += crop.left + crop.width / 2.0;
      wide += ratio > 1 ? 1 : 0;
    }
    // torchvision's means for this size.
    QVERIFY(std::abs(area / kDraws - 0.433) < 0.008);
    QVERIFY(std::abs(1.0 * wide / kDraws - 0.579) < 0.015);
    QVERIFY(std::abs(middle / kDraws - 250) < 2);
  }

  void random_resized_crop_falls_back_to_the_middle() {
    QVERIFY(random_resized_crop_of({30, 3000}, 0) == (Rect{0, 1480, 30, 40}));
    QVERIFY(random_resized_crop_of({3000, 30}, 0) == (Rect{1480, 0, 40, 30}));
  }

  // Saved seeds depend on these never changing.
  void draws_stay_as_released() { QVERIFY(random_resized_crop_of({375, 500}, 0) == (Rect{5, 29, 367, 460})); }

  void normalize_is_its_formula() {
    const Tensor image = tensor_of(make_picture({5, 7}, 3));
    const Outcome expected = run_once("(float32(x) - [10.5, 20, 30]) / 3", image);
    QVERIFY(run_once("normalize(x, [10.5, 20, 30], 3)", image) == expected);
    QVERIFY(run_once("normalize(int32(x), [10.5, 20, 30], [3])", image) == expected);
    QVERIFY(run_once("normalize(x, [[[10.5, 20, 30]]], x.shape[2] + x[0, 0, 0] * 0)", image) == expected);
  }

  void normalize_warns_of_statistics_for_another_range() {
    const auto warnings = [](const std::string& expression) {
      return compile(expression, kAnyRgb)->warnings();
    };
    VERIFY_CONTAINS(warnings("normalize(x, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])").at(0).message,
                    "by 255");
    QVERIFY(warnings("normalize(x / 255, 0.5, 0.5)").empty());
    QVERIFY(warnings("normalize(x, 0, 255)").empty());
    QVERIFY(warnings("normalize(x, [124, 116, 104], 58)").empty());
  }

  // The values are Pillow's.
  void colours_change_by_the_amount_given() {
    const Tensor image = tensor_of(make_image({1, 2}, 3, {200, 100, 50, 10, 20, 90}));
    QCOMPARE(run_once("color_jitter(x)", image).bytes(), (Levels{200, 100, 50, 10, 20, 90}));
    QCOMPARE(run_once("color_jitter(x, brightness=[1.5, 1.5])", image).bytes(),
             (Levels{255, 150, 75, 15, 30, 135}));
    QCOMPARE(run_once("color_jitter(x, contrast=[0.5, 0.5])", image).bytes(),
             (Levels{137, 87, 62, 42, 47, 82}));
    QCOMPARE(run_once("color_jitter(x, saturation=[0.25, 0.25])", image).bytes(),
             (Levels{143, 118, 105, 21, 23, 41}));
    QCOMPARE(run_once("color_jitter(x, hue=[-0.25, -0.25])", image).bytes(),
             (Levels{181, 50, 200, 10, 90, 40}));
  }

  void color_jitter_draws_its_amounts_and_their_order() {
    const auto levels = tally("color_jitter(x, brightness=0.1)", Tensor::of<uint8_t>({1, 1}, {100}), 1000);
    QCOMPARE(levels.begin()->first, Levels{90});
    QCOMPARE(levels.size(), 20U);
    // Brightness clips, so it matters which comes first.
    QCOMPARE(tally("color_jitter(x, [2, 2], [0, 0])", Tensor::of<uint8_t>({1, 2}, {0, 200}), 100).size(), 2U);
  }

  void mistakes_are_explained() {
    VERIFY_CONTAINS(mistake("resize(x, 8)", kFile), "decode_image(x)");
    VERIFY_CONTAINS(mistake("decode_image(x)"), "bytes of one image file");
    VERIFY_CONTAINS(mistake("decode_image(x, channels=2)", kFile), "1, 3, 4 or None");
    VERIFY_CONTAINS(mistake("random_flip(x)", {DType::UInt8, {16, 8, 8, 3}}), "before the batch");
    VERIFY_CONTAINS(mistake("resize(x, 0)"), "positive");
    VERIFY_CONTAINS(mistake("resize(x, [1, 2, 3])"), "[height, width]");
    VERIFY_CONTAINS(mistake("center_crop(x, 100000)"), "too large");
    VERIFY_CONTAINS(mistake("resize(x, 8, method='cubic')"), "bicubic");
    VERIFY_CONTAINS(mistake("resize(int64(x), 8)"), "nearest");
    VERIFY_CONTAINS(mistake("random_crop(x, 8, padding=[1, 2, 3])"), "padding");
    VERIFY_CONTAINS(mistake("random_resized_crop(x, 8, scale=[1, 0.5])"), "[low, high]");
    VERIFY_CONTAINS(mistake("random_flip(x, 2)"), "from 0 to 1");
    VERIFY_CONTAINS(mistake("color_jitter(x, hue=0.7)"), "0.5");
    VERIFY_CONTAINS(mistake("color_jitter(x / 255, 0.1)"), "uint8");
    VERIFY_CONTAINS(mistake("normalize(x, [1, 2], 1)"), "2 channels");
    VERIFY_CONTAINS(mistake("normalize(x, 1, 0)"), "zero");
  }
};

HEADRACE_SUITE(ImageBuiltinsTest);
#include "image_builtins_test.moc"
