#include "kernels/image/transform.h"

#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <set>

#include "tests/engine/kernels/image/test_images.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::image;
using namespace headrace::testing;

namespace {

using Levels = std::vector<uint8_t>;
using Step = std::function<void(Transform&)>;

Image run(const Image& source, const std::vector<Step>& steps, Output output = {}) {
  Transform transform(source.size);
  for (const Step& step : steps) step(transform);
  Image result = Image::allocate(transform.size(), source.channels,
                                 output.normalization != nullptr ? DType::Float32 : source.dtype);
  output.data = result.data;
  const Rect needed = transform.prepare();
  transform.run(source.part(needed), output);
  return result;
}

Step crop(Rect rect) {
  return [=](Transform& transform) { transform.crop(rect); };
}

Step resize(Size size, Filter filter = Filter::Bilinear) {
  return [=](Transform& transform) { transform.resize(size, filter); };
}

void flip(Transform& transform) { transform.flip(); }

Image as_floats(const Image& image) {
  Image floats = Image::allocate(image.size, image.channels, DType::Float32);
  for (int y = 0; y < image.size.height; ++y)
    std::copy_n(image.row(y), image.row_bytes(), floats.row<float>(y));
  return floats;
}

double level_at(const Image& image, int y, int i) {
  return image.dtype == DType::UInt8 ? static_cast<float>(image.row(y)[i]) : image.row<float>(y)[i];
}

// The definition of an antialiased resize along one axis, for one output.
double resample(int from, int to, int output, Filter filter, const std::function<double(int)>& input) {
  const double step = static_cast<double>(from) / to;
  double sum = 0;
  double total = 0;
  for (int i = 0; i < from; ++i) {
    const double d = std::abs(i + 0.5 - (output + 0.5) * step) / std::max(step, 1.0);
    const double cubic =
        d < 1 ? 1.5 * d * d * d - 2.5 * d * d + 1 : -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2;
    const double weight = filter == Filter::Bilinear ? std::max(1 - d, 0.0) : d < 2 ? cubic : 0;
    if (weight != 0) sum += weight * input(i);
    total += weight;
  }
  return sum / total;
}

double largest_resize_error(const Image& source, Size size, Filter filter) {
  const Image result = run(source, {resize(size, filter)});
  const auto clip = [&](double level) {
    return source.dtype == DType::UInt8 ? std::clamp(level, 0.0, 255.0) : level;
  };
  const int channels = source.channels;
  double largest = 0;
  std::vector<double> column(source.size.height);
  for (int i = 0; i < size.width * channels; ++i) {
    for (int y = 0; y < source.size.height; ++y) {
      column[y] = clip(resample(source.size.width, size.width, i / channels, filter,
                                [&](int x) { return level_at(source, y, x * channels + i % channels); }));
    }
    for (int y = 0; y < size.height; ++y) {
      const double exact =
          clip(resample(source.size.height, size.height, y, filter, [&](int row) { return column[row]; }));
      largest = std::max(largest, std::abs(level_at(result, y, i) - exact));
    }
  }
  return largest;
}

}  // namespace

class TransformTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase_data() {
    QTest::addColumn<qint64>("target");
    for (const int64_t target : hwy::SupportedAndGeneratedTargets())
      QTest::newRow(hwy::TargetName(target)) << qint64{target};
  }

  void init() {
    QFETCH_GLOBAL(qint64, target);
    use_target(target | HWY_STATIC_TARGET);
  }

  void cleanup() { use_target(0); }

  void crops_pad_with_zeros_and_flips_mirror() {
    const Image image = make_image({2, 3}, 1, {1, 2, 3, 4, 5, 6});
    QCOMPARE(bytes_of(run(image, {crop({1, 1, 1, 2})})), (Levels{5, 6}));
    QCOMPARE(bytes_of(run(image, {crop({-1, 1, 2, 3})})), (Levels{0, 0, 0, 2, 3, 0}));
    QCOMPARE(bytes_of(run(image, {crop({5, 5, 1, 2})})), (Levels{0, 0}));
    QCOMPARE(bytes_of(run(image, {flip})), (Levels{3, 2, 1, 6, 5, 4}));
  }

  void flip_reverses_pixels_of_any_size() {
    for (int channels = 1; channels <= 18; ++channels) {
      for (int width = 1; width <= 36; ++width) {
        const Image image = make_picture({1, width}, channels);
        const Image flipped = run(image, {flip});
        for (int x = 0; x < width; ++x) {
          QVERIFY(std::memcmp(flipped.row(0) + x * channels, image.row(0) + (width - 1 - x) * channels,
                              channels) == 0);
        }
      }
    }
  }

  void resize_follows_its_definition() {
    Dice dice(1);
    for (int round = 0; round < 60; ++round) {
      const Image image = make_picture(dice.size(40), dice.between(1, 6), round);
      const Size size = dice.size(dice.coin() ? 8 : 40);
      const Filter filter = dice.coin() ? Filter::Bilinear : Filter::Bicubic;
      // Half a level of rounding in each of the two passes.
      QVERIFY(largest_resize_error(image, size, filter) < 1.25);
      QVERIFY(largest_resize_error(as_floats(image), size, filter) < 1e-3);
    }
  }

  void extreme_shrinking_stays_accurate() {
    QVERIFY(largest_resize_error(make_picture({1, 30'000}, 1), {1, 3}, Filter::Bilinear) < 0.75);
    QVERIFY(largest_resize_error(make_picture({30'000, 1}, 1), {2, 1}, Filter::Bicubic) < 0.75);
  }

  void nearest_picks_pixels_of_any_type() {
    const Tensor labels = Tensor::of<int64_t>({1, 3}, {-1, int64_t{1} << 40, 7});
    const Image resized = run(Image::of(labels), {resize({2, 2}, Filter::Nearest)});
    QCOMPARE(std::vector<int64_t>(resized.row<int64_t>(0), resized.row<int64_t>(2)),
             (std::vector<int64_t>{-1, 7, -1, 7}));
    QCOMPARE(bytes_of(run(make_image({1, 2}, 1, {3, 9}), {resize({1, 4}, Filter::Nearest)})),
             (Levels{3, 3, 9, 9}));
  }

  void every_instruction_set_gives_the_same_bits() {
    Dice dice(2);
    for (int round = 0; round < 100; ++round) {
      const Image levels = make_picture(dice.size(70), dice.between(1, 4), round);
      const Image image = round % 4 == 0 ? as_floats(levels) : levels;
      const std::vector<Step> steps{resize(dice.size(70), static_cast<Filter>(dice.between(0, 2)))};
      init();
      const Image result = run(image, steps);
      use_target(HWY_STATIC_TARGET);
      QVERIFY(bytes_of(result) == bytes_of(run(image, steps)));
    }
  }

  void normalizing_is_exact() {
    for (int channels = 1; channels <= 19; ++channels) {
      std::vector<float> mean(channels);
      std::iota(mean.begin(), mean.end(), 100.3F);
      const Normalization normalization(mean, std::array{57.1F});
      const Image levels = make_picture({5, 23}, channels);
      for (const Image& image : {levels, as_floats(levels)}) {
        const Image result =
            run(image, {}, {.normalization = &normalization, .bypass_cache = channels % 2 == 1});
        for (int i = 0; i < 5 * 23 * channels; ++i) {
          QVERIFY(result.row<float>(0)[i] == (levels.row(0)[i] - mean[i % channels]) / 57.1F);
        }
      }
    }
  }

  void one_pass_equals_the_steps_run_apart() {
    Dice dice(3);
    const Normalization normalization(std::array{3.5F}, std::array{7.0F});
    for (int round = 0; round < 1500; ++round) {
      const Image levels = make_picture(dice.size(round % 8 < 2 ? 120 : 40), dice.between(1, 5), round);
      const Image source = round % 4 == 0 ? as_floats(levels) : levels;
      Image apart = source;
      std::vector<Step> steps;
      const int resize_at = dice.between(0, 5);
      for (int i = 0, count = dice.between(1, 6); i < count; ++i) {
        const Rect anywhere{dice.between(-9, 12), dice.between(-9, 12), dice.between(1, 40),
                            dice.between(1, 40)};
        const std::array<Step, 3> choices{flip, crop(dice.rect_within(apart.size)), crop(anywhere)};
        steps.push_back(i == resize_at ? resize(dice.size(40), static_cast<Filter>(dice.between(0, 2)))
                                       : choices.at(dice.between(0, 2)));
        apart = run(apart, {steps.back()});
      }
      const Output output{.normalization = dice.coin() ? &normalization : nullptr};
      QVERIFY(bytes_of(run(source, steps, output)) == bytes_of(run(apart, {}, output)));
    }
  }

  void only_the_pixels_that_matter_are_needed() {
    Transform transform({100, 100});
    transform.resize({50, 50}, Filter::Bilinear);
    transform.crop({10, 20, 5, 5});
    QVERIFY(transform.prepare() == (Rect{19, 39, 12, 12}));
  }

  void impossible_resizes_are_refused() {
    VERIFY_CONTAINS(error_of([] { Transform({0, 4}).resize({2, 2}, Filter::Bilinear); }), "no pixels");
    VERIFY_CONTAINS(error_of([] {
                      Transform({kMaxSide, 1}).resize({1, kMaxSide}, Filter::Bilinear);
                    }),
                    "in one step");
  }

  void a_warp_takes_each_pixel_from_its_place_on_every_target() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run is to be the same
    std::uniform_real_distribution<double> entry(-1.5, 1.5);
    const std::array fill{0.0};
    for (int turn = 0; turn < 200; ++turn) {
      // The zeros around it are those of an instance's mask.
      const Image source = run(make_picture({9, 40}, 1 + turn % 4, turn), {crop({-7, -30, 30, 90})});
      Warp warp;
      warp.size = {11, 300};
      warp.fill = fill;
      warp.set_matrix({3 * entry(random), entry(random), 150, entry(random), entry(random), 0,
                       turn % 3 == 0 ? entry(random) / 99 : 0, 0, 1});
      const Step step = [&](Transform& transform) { transform.warp(warp); };
      Levels expected;
      for (int y = 0; y < warp.size.height; ++y) {
        for (int x = 0; x < warp.size.width; ++x) {
          const auto place = [&](size_t row) {
            const float* m = &warp.inverse()[3 * row];
            return m[0] * static_cast<float>(x) + (m[1] * static_cast<float>(y) + m[2]);
          };
          const float column = std::nearbyint(place(0) / place(2));
          const float line = std::nearbyint(place(1) / place(2));
          const bool is_inside = place(2) > 0 && column >= 0 && column < 90 && line >= 0 && line < 30;
          for (int channel = 0; channel < source.channels; ++channel)
            expected.push_back(is_inside ? source.row(static_cast<int>(
                                               line))[static_cast<int>(column) * source.channels + channel]
                                         : 0);
        }
      }
      std::set<Levels> smooth;
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        use_target(target);
        warp.filter = Filter::Nearest;
        QVERIFY(bytes_of(run(source, {step})) == expected);
        QVERIFY(bytes_of(run(source, {step, flip})) == bytes_of(run(run(source, {step}), {flip})));
        warp.filter = Filter::Bilinear;
        smooth.insert(bytes_of(run(source, {step})));
      }
      use_target(0);
      QCOMPARE(smooth.size(), size_t{1});
    }
  }

 private:
  static void use_target(int64_t targets) {
    hwy::GetChosenTarget().Update(targets != 0 ? targets : hwy::SupportedTargets());
  }
};

HEADRACE_SUITE(TransformTest);
#include "transform_test.moc"
