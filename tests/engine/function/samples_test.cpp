// Masks and boxes that go with an image, and batches whose examples are mixed.
#include "function/walkthrough.h"
#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

class SamplesTest : public QObject {
  Q_OBJECT

  // `s` is a sample of 4 by 6 pixels that count up from 0, and whose size is not known while tracing.
  static std::string with_sample(const std::string& body, int64_t count = 1) {
    return run_every_way(
        "def f(i):\n"
        "  image = uint8(reshape(arange(24 + i * 0), [-1, 6]))\n"
        "  s = {'image': image, 'mask': image, 'boxes': [[0, 0, 1, 1], [1, 1, 5, 2.5]], 'labels': [7, 8]}\n "
        " " +
            body,
        count);
  }

  // The body's asserts hold for each of many draws.
  static void holds(const std::string& body) {
    constexpr int kDraws = 60;
    std::string all = "1";
    for (int draw = 1; draw < kDraws; ++draw) all += " | 1";
    COMPARE_TEXT(with_sample(body + "\n  return 1", kDraws), all);
  }

  static std::string warnings_of(const std::string& result) {
    const TensorType file{DType::Bytes, {}};
    const SignaturePtr input =
        make_signature({{"image", file}, {"mask", file}, {"boxes", {DType::Float32, {kUnknownSize, 4}}}});
    Function function(
        "def f(image, mask, boxes):\n  x = decode_image(image)\n  m = decode_mask(mask)\n  return " + result,
        {});
    std::string text;
    for (const Problem& warning : function.program_for(input)->warnings()) text += warning.message;
    return text;
  }

 private slots:
  void recorded_steps_decode_a_file_once_for_each_way_of_decoding() {
    const SignaturePtr input = make_signature({{"image", {DType::Bytes, {}}}});
    DecodedFiles files;
    const auto decoded = [&](const std::string& call, const std::string& file) {
      return StepRecorder("lambda image: " + call, {}, input)
          .run({Tensor::scalar(Bytes(file))}, {}, 0, 0, files)
          .front()
          .values.at(0);
    };
    const Tensor first = decoded("decode_image(image)", "P6 1 1 255 abc");
    QVERIFY(decoded("random_flip(decode_image(image))", "P6 1 1 255 abc").data() == first.data());
    QCOMPARE(decoded("decode_image(image, channels=1)", "P6 1 1 255 abc").count(), 1);
    QCOMPARE(decoded("decode_image(image)", "P6 1 1 255 xyz").values<uint8_t>()[0], 'x');
  }

  void a_crop_clips_boxes_and_drops_those_outside() {
    COMPARE_TEXT(with_sample("return center_crop(s, 2)"),
                 "[[8, 9], [14, 15]], [[8, 9], [14, 15]], [[0.0, 0.0, 2.0, 1.5]], [8]");
    COMPARE_TEXT(
        with_sample("s = center_crop({**s, 'boxes': [[0, 0, 2.9, 4], [0, 0, 3, 4]], 'box_area': [1, 2]}, 2)\n"
                    "  return [s['labels'], s['box_area']]"),
        "[[8], [2]]");
  }

  void a_flip_and_a_resize_keep_every_box() {
    COMPARE_TEXT(with_sample("return random_flip(s, 1)['boxes']"),
                 "[[5.0, 0.0, 6.0, 1.0], [1.0, 1.0, 5.0, 2.5]]");
    COMPARE_TEXT(with_sample("s = resize(s, 2)\n  return {'mask': s['mask'], 'boxes': s['boxes']}"),
                 "[[7, 9, 11], [19, 21, 23]], [[0.0, 0.0, 0.5, 0.5], [0.5, 0.5, 2.5, 1.25]]");
  }

  void there_may_be_no_boxes_before_or_after() {
    for (const char* boxes :
         {"[], 'labels': []", "zeros([i, 4]), 'labels': arange(i)", "[[0, 0, 1, 1]], 'labels': [3]"}) {
      COMPARE_TEXT(
          with_sample(fmt::format("s = random_flip(center_crop({{**s, 'boxes': {}}}, 2))\n"
                                  "  return [s['boxes'].shape[0], s['boxes'].shape[1], len(s['labels'])]",
                                  boxes)),
          "[0, 4, 0]");
    }
  }

  void a_mask_is_padded_with_its_own_fill() {
    COMPARE_TEXT(
        with_sample("s = center_crop(s, [1, 8], mask_fill=255)\n  return [s['image'][0], s['mask'][0]]"),
        "[[0, 12, 13, 14, 15, 16, 17, 0], [255, 12, 13, 14, 15, 16, 17, 255]]");
  }

  void everything_shares_the_draws() {
    // The box is the one pixel whose level is 9.
    holds(
        "s = {**s, 'boxes': [[3, 1, 4, 2]], 'labels': [1]}\n"
        "  s = random_flip(random_crop(random_flip(s), [5, 3], padding=[1, 0], pad_if_needed=True))\n"
        "  assert all(s['image'] == s['mask'])\n"
        "  assert len(s['labels']) == sum(s['image'] == 9)\n"
        "  for box in int64(s['boxes']):\n"
        "    assert s['image'][box[1], box[0]] == 9 and all(box[2:] == box[:2] + 1)");
    holds(
        "for turn in range(i % 3):\n"
        "    s = random_resized_crop(s, [4, 6], scale=[0.5, 1], method='nearest')\n"
        "  assert all(s['image'] == s['mask']) and len(s['boxes']) == len(s['labels'])");
  }

  void boxes_of_another_convention_are_refused() {
    const auto flipped = [](const char* boxes) {
      return with_sample(fmt::format("return random_flip({{'image': image, 'boxes': {}}})", boxes));
    };
    VERIFY_CONTAINS(flipped("[[3, 2, 1, 1]]"), "boxes[:, 2:] += boxes[:, :2]");
    VERIFY_CONTAINS(flipped("[[0.1, 0.2, 0.5, 0.9]]"), "boxes are in pixels");
    VERIFY_CONTAINS(flipped("[[0, 0, nan, 1]]"), "not finite");
    VERIFY_CONTAINS(flipped("[1, 2, 3, 4]"), "reshape(boxes, [-1, 4])");
    VERIFY_CONTAINS(flipped("[[1, 2, 3, 4, 5]]"), "x1, y1, x2, y2");
  }

  void parts_that_do_not_fit_are_explained() {
    VERIFY_CONTAINS(with_sample("return random_flip({**s, 'mask': image[1:]})"),
                    "mask is [3, 6], but the image is [4, 6]");
    VERIFY_CONTAINS(with_sample("return random_flip({**s, 'mask': transpose(image)})"), "orient=False");
    VERIFY_CONTAINS(with_sample("return random_crop({**s, 'labels': arange(3 + i)}, 2)"),
                    "labels has 3 rows, but boxes has 2");
    VERIFY_CONTAINS(with_sample("return random_crop({**s, 'points': [[1, 2]]}, 2)"),
                    "cannot tell how to move the dict's points");
    VERIFY_CONTAINS(with_sample("return random_crop({'boxes': s['boxes']}, 2)"), "needs an image or a mask");
    VERIFY_CONTAINS(with_sample("return random_crop([image, image], 2)"), "pass a dict");
    VERIFY_CONTAINS(with_sample("return normalize(s, 1, 2)"), R"(sample["image"] = normalize)");
  }

  void a_mask_or_boxes_left_behind_get_a_warning() {
    VERIFY_CONTAINS(warnings_of("{'x': random_flip(x), 'm': random_flip(m)}"), "will not match its image");
    VERIFY_CONTAINS(warnings_of("{'x': random_flip(x), 'm': m}"), "not the mask or boxes");
    VERIFY_CONTAINS(warnings_of("{'x': random_crop(x, 8), 'boxes': boxes}"), "not the mask or boxes");
    VERIFY_CONTAINS(warnings_of("{'m': resize(m, 8)}"), "makes up labels");
    COMPARE_TEXT(warnings_of("random_flip(resize({'image': x, 'mask': m, 'boxes': boxes}, 8))"), "");
    COMPARE_TEXT(warnings_of("{'x': resize(x, 8), 'm': resize(m, 8, 'nearest')}"), "");
    COMPARE_TEXT(warnings_of("{'both': random_crop(concatenate([x, m[..., None]], 2), 8)}"), "");
  }

  void roll_is_numpys() {
    COMPARE_TEXT(with_sample("return roll(image[:2, :3], i * 2 - 1, 1)", 3),
                 "[[1, 2, 0], [7, 8, 6]] | [[2, 0, 1], [8, 6, 7]] | [[0, 1, 2], [6, 7, 8]]");
    COMPARE_TEXT(run_every_way("lambda i: roll([[1, 2], [3, 4]], i + 4)", 2),
                 "[[1, 2], [3, 4]] | [[4, 1], [2, 3]]");
    COMPARE_TEXT(run_every_way("lambda i: len(roll(arange(i), 5, 0))", 2), "0 | 1");
  }

  void mixup_blends_examples_and_labels_by_one_share() {
    holds(
        "x, y = mixup(float32(image), eye(4), 0.5)\n"
        "  assert all(abs(x - y @ float32(image)) < 1e-4) and all(abs(sum(y, 1) - 1) < 1e-6)\n"
        "  assert y[0, 0] == y[3, 3] and y[0, 3] == y[1, 0] and y[0, 1] == 0\n"
        "  x, y = mixup(image, eye(4))\n"
        "  assert all(abs(x - y @ float32(image)) < 0.501)");
    COMPARE_TEXT(signature_of("lambda i: mixup(zeros([2, 3], float16), eye(2))[0]"),
                 signature_of("lambda i: zeros([2, 3], float16)"));
  }

  void cutmix_pastes_one_rectangle_and_mixes_labels_by_its_area() {
    for (const char* shape : {"3, 2, 7, 9", "3, 7, 9, 2", "3, 7, 9"}) {
      const int rows = shape[3] == '2' ? 2 : 1;
      holds(
          fmt::format("x = transpose(transpose(zeros([{}])) + [0, 1, 2])\n"
                      "  mixed, y = cutmix(x, eye(3))\n"
                      "  pasted = mixed != x\n"
                      "  assert all(mixed == where(pasted, roll(x, 1, 0), x)) and all(pasted == pasted[:1])\n"
                      "  assert all(pasted == (any(pasted, {}, True) & any(pasted, {}, True)))\n"
                      "  assert abs(y[1, 0] - mean(pasted)) < 1e-6 and abs(y[1, 0] + y[1, 1] - 1) < 1e-6",
                      shape, rows, rows + 1));
    }
    holds("x, y = cutmix(image[None], [[0.0, 1.0]])\n  assert all(x == image) and y[0, 0] == 0");
  }

  void mistakes_in_mixing_are_explained() {
    VERIFY_CONTAINS(run_every_way("lambda i: mixup(zeros([8, 8, 3]), one_hot(i, 10))[0]"), "after the batch");
    VERIFY_CONTAINS(run_every_way("lambda i: mixup(zeros([2, 8]), [1, 0])[0]"), "one_hot(y, classes)");
    VERIFY_CONTAINS(run_every_way("lambda i: mixup(zeros([2, 8]), eye(2), 0)[0]"), "above 0");
    VERIFY_CONTAINS(run_every_way("lambda i: cutmix(zeros([2, 3, 8, 3]), eye(2))[0]"), "channels_first");
    VERIFY_CONTAINS(run_every_way("lambda i: cutmix(zeros([2, 8]), eye(2))[0]"), "a batch of images");
  }
};

HEADRACE_SUITE(SamplesTest);
#include "samples_test.moc"
