#include "tests/engine/image_functions/harness.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

std::string any_step(Dice& dice, const std::string& x) {
  const auto size = [&] {
    return dice.coin() ? std::to_string(dice.between(1, 40))
                       : fmt::format("[{}, {}]", dice.between(1, 40), dice.between(1, 40));
  };
  const auto bound = [&](int low, int high) {
    return dice.coin() ? "" : std::to_string(dice.between(low, high));
  };
  const char* method = std::array{"nearest", "bilinear", "bicubic"}.at(dice.between(0, 2));
  switch (dice.between(0, 7)) {
    case 0:
      return fmt::format("resize({}, {}, '{}')", x, size(), method);
    case 1:
      return fmt::format("random_resized_crop({}, {}, method='{}')", x, size(), method);
    case 2:
      return fmt::format("center_crop({}, {})", x, size());
    case 3:
      return fmt::format("random_crop({}, {}, {})", x, size(), dice.between(0, 12));
    case 4:
      return fmt::format("{}[{}:{}, {}:{}]", x, bound(-20, 9), bound(-5, 50), bound(-20, 9), bound(-5, 50));
    case 5:
      return fmt::format("center_crop({}, int64(random_flip([[3, 17]])[0]))", x);
    case 6:
      return fmt::format("normalize({}, [120, 110, 100], 57.5)", x);
    default:
      return fmt::format("random_flip({})", x);
  }
}

std::string any_chain(Dice& dice, std::string expression) {
  for (int steps = dice.between(1, 5); steps > 0; --steps) expression = any_step(dice, expression);
  return expression;
}

std::string operations(const std::string& expression, const TensorType& type) {
  std::string names;
  for (const ExplainedNode& node : compile(expression, type)->explain().optimized.nodes) {
    if (node.operation != "constant" && node.operation != "load")
      names += (names.empty() ? "" : " ") + node.operation;
  }
  return names;
}

}  // namespace

class ImageFusionTest : public QObject {
  Q_OBJECT

 private slots:
  void usual_recipes_become_one_pass() {
    QCOMPARE(
        operations("normalize(random_flip(random_resized_crop(decode_image(x), 224)), [1, 2, 3], 58)", kFile),
        "decode_image+random_resized_crop+random_flip+normalize");
    QCOMPARE(operations("center_crop(resize(decode_image(x)[5:-5], 256), 224)", kFile),
             "decode_image+slice+resize+center_crop");
    QCOMPARE(operations("normalize(random_flip(random_crop(x, 28, 2)), 72, 90)", {DType::UInt8, {28, 28}}),
             "random_crop+random_flip+normalize");
    QCOMPARE(operations("resize(random_flip(resize(x, 9)), 5)", kAnyRgb), "resize+random_flip resize");
  }

  void what_follows_a_normalize_is_one_pass_with_the_same_bits() {
    const std::string recipe =
        "float16(transpose(random_erasing(normalize(random_flip(x), 9, 58)), [2, 0, 1]))";
    QCOMPARE(operations(recipe, kAnyRgb), "random_flip normalize+random_erasing+transpose+cast");

    constexpr std::array kSteps{"random_erasing({}, 1)",
                                "random_erasing({}, 0.8, value='random')",
                                "transpose({}, [2, 0, 1])",
                                "float16({})",
                                "bfloat16({})",
                                "({} * 2)"};
    const std::vector images{tensor_of(make_picture({70, 33}, 3)), tensor_of(make_picture({3, 1100}, 3)),
                             Tensor::empty(DType::UInt8, {0, 5, 3})};
    Dice dice(1);
    for (int round = 0; round < 150; ++round) {
      std::string expression =
          dice.coin() ? "normalize(x, [1, 2, 3], 57)" : "normalize(x[..., 1:] / 3, 4, 5)";
      for (int steps = dice.between(1, 4); steps > 0; --steps)
        expression = fmt::format(fmt::runtime(kSteps.at(dice.between(0, kSteps.size() - 1))), expression);
      const Call call{RandomKey(round)};
      QVERIFY2(run(*compile(expression, kAnyRgb), images, kAnyRgb, false, call) ==
                   run(*compile(expression, kAnyRgb, {.optimize = false}), images, kAnyRgb, false, call),
               expression.c_str());
    }
  }

  void a_sample_is_still_decoded_in_one_pass() {
    const std::string source =
        "random_flip(random_crop(resize({'image': decode_image(x), 'boxes': [[1, 2, 30, 40]]}, 50), 9))";
    VERIFY_CONTAINS(operations("def f(x): return " + source, kFile),
                    "decode_image+resize+random_crop+random_flip");
  }

  void an_image_with_two_readers_is_decoded_once() {
    VERIFY_CONTAINS(
        operations("def f(x):\n  y = decode_image(x)\n  return {'a': resize(y, 4), 'b': resize(y, 5)}",
                   kFile),
        "decode_image resize resize");
  }

  void nothing_is_moved_past_an_effect() {
    QVERIFY(
        operations("def f(x):\n  y = decode_image(x)\n  spin(0)\n  return resize(y, 4)", kFile).find('+') ==
        std::string::npos);
  }

  void fusing_changes_no_bit_draw_or_error() {
    const Image picture = make_picture({70, 90}, 3);
    const std::string jpeg = encode_jpeg(picture, {.across = 2, .down = 2});
    const std::vector files{
        tensor_of(jpeg),
        tensor_of(encode_jpeg(picture, {.across = 2, .restart_interval = 2, .exif = exif_block(6)})),
        tensor_of(jpeg.substr(0, jpeg.size() - 50)),
        tensor_of(jpeg.substr(0, jpeg.size() - 50) + "\xFF\xD9"),
        tensor_of(encode_jpeg(make_picture({33, 21}, 1), {.progressive = true})),
        tensor_of(encode_png(make_picture({9, 50}, 4)))};
    const std::vector images{tensor_of(make_picture({30, 41}, 3, 1)), tensor_of(make_picture({30, 41}, 3, 2)),
                             tensor_of(make_picture({30, 41}, 3, 3))};

    Dice dice(1);
    for (int round = 0; round < 600; ++round) {
      const bool encoded = round % 2 == 0;
      const std::string source = !encoded      ? "x"
                                 : dice.coin() ? "decode_image(x)"
                                               : "decode_image(x, draft=True)";
      const std::string expression = any_chain(dice, source);
      const TensorType type = encoded ? kFile : dice.coin() ? kAnyRgb : images[0].type();
      const Call call{RandomKey(round)};
      const auto fused = run(*compile(expression, type), encoded ? files : images, type, true, call);
      const auto apart =
          run(*compile(expression, type, {.optimize = false}), encoded ? files : images, type, false, call);
      QVERIFY2(fused == apart, expression.c_str());
    }
  }

  void results_land_in_the_batch() {
    const std::vector files(2, tensor_of(encode_jpeg(make_picture({150, 150}, 3))));
    const auto program = compile("normalize(random_resized_crop(decode_image(x), 111), 120, 58)", kFile);
    const std::array batch{Tensor::empty(DType::Float32, {2, 111, 111, 3})};
    const auto landed = run(*program, files, kFile, false, {.destinations = batch});
    QVERIFY(landed == run(*program, files, kFile));
    QVERIFY(landed[1].value.data() == batch[0].row(1).data());
  }

  void a_draft_changes_pixels_slightly_and_only_before_a_resize() {
    Image slope = Image::allocate({200, 240}, 1);
    for (int y = 0; y < 200; ++y) {
      for (int x = 0; x < 240; ++x) slope.row(y)[x] = (x + y) / 2 + x % 3 * 9;
    }
    const Tensor file = tensor_of(encode_jpeg(slope));
    for (const char* resize : {"resize({}, 20)", "random_resized_crop({}, 12)"}) {
      const Outcome drafted =
          run_once(fmt::format(fmt::runtime(resize), "decode_image(x, draft=True)"), file);
      const Outcome exact = run_once(fmt::format(fmt::runtime(resize), "decode_image(x)"), file);
      const int difference = largest_difference(drafted.image(), exact.image());
      QVERIFY(difference > 0 && difference <= 6);
    }
    QVERIFY(run_once("decode_image(x, draft=True)", file) == run_once("decode_image(x)", file));
  }
};

HEADRACE_SUITE(ImageFusionTest);
#include "image_fusion_test.moc"
