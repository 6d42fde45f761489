#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#include <random>

#include "kernels/numeric/elementwise.h"
#include "kernels/numeric/matmul.h"
#include "kernels/numeric/reduce.h"
#include "kernels/numeric/strided_copy.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::numeric;

// Every test runs once for each instruction set that this CPU has.
class LoopsTest : public QObject {
  Q_OBJECT

  template <typename Result, typename T>
  static std::vector<Result> apply(Scalar function, const std::vector<T>& a, const std::vector<T>& b = {}) {
    std::vector<Result> result(a.size());
    const void* operands[] = {a.data(), b.data()};
    find_loop(function, dtype_of<T>(), dtype_of<Result>())(operands, result.data(), a.size());
    return result;
  }

  template <typename T>
  static std::vector<T> small_numbers(size_t count) {
    static std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(static_cast<int>(random() % 19) - 9);
    return values;
  }

  template <typename T>
  static bool multiplies(size_t rows, size_t depth, size_t columns) {
    const std::vector<T> a = small_numbers<T>(rows * depth);
    const std::vector<T> b = small_numbers<T>(depth * columns);
    std::vector<T> expected(rows * columns + 1);  // the last must stay as it is
    std::vector<T> actual = expected;
    for (size_t i = 0; i < rows * columns; ++i) {
      for (size_t k = 0; k < depth; ++k)
        expected[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
    }
    find_matmul_loop(dtype_of<T>())(a.data(), b.data(), actual.data(), rows, depth, columns);
    return actual == expected;
  }

  // Every half, and the floats at and beside the middle between each two.
  template <typename Half>
  static bool casts_as_one_by_one() {
    std::vector<Half> halves(1 << 16);
    for (size_t i = 0; i < halves.size(); ++i) halves[i].bits = i;
    const std::vector<float> widened = apply<float>(Scalar::Cast, halves);
    std::vector<float> floats;
    for (size_t i = 0; i < halves.size(); ++i) {
      if (std::bit_cast<uint32_t>(widened[i]) != std::bit_cast<uint32_t>(static_cast<float>(halves[i])))
        return false;
      const float middle = widened[i] / 2 + widened[(i + 1) % halves.size()] / 2;
      if (std::isfinite(middle))
        floats.insert(floats.end(),
                      {middle, std::nextafter(middle, INFINITY), std::nextafter(middle, -INFINITY)});
    }
    floats.insert(floats.end(), {65519.9F, 65520, 3e38F});
    floats.insert(floats.end(), widened.begin(), widened.end());
    return std::ranges::equal(apply<Half>(Scalar::Cast, floats), floats,
                              [](Half half, float value) { return half.bits == Half(value).bits; });
  }

  template <typename T>
  static bool transposes(int64_t rows, int64_t columns) {
    const std::vector<T> from = small_numbers<T>(rows * columns);
    std::vector<T> expected(from.size() + 1, 100);  // the last must stay as it is
    std::vector<T> actual = expected;
    for (int64_t i = 0; i < rows * columns; ++i) expected[i] = from[i % rows * columns + i / rows];
    StridedCopy(dtype_of<T>(), {columns, rows}, {1, columns}, {rows, 1})(
        reinterpret_cast<const std::byte*>(from.data()), reinterpret_cast<std::byte*>(actual.data()));
    return actual == expected;
  }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<qint64>("target");
    for (const int64_t target : hwy::SupportedAndGeneratedTargets())
      QTest::newRow(hwy::TargetName(target)) << qint64{target};
  }

  void init() {
    QFETCH_GLOBAL(const qint64, target);
    hwy::SetSupportedTargetsForTest(target);
  }

  void narrow_division_rounds_down_for_every_pair() {
    std::vector<int8_t> a;
    std::vector<int8_t> b;
    for (int pair = 0; pair < 1 << 16; ++pair) {
      if (pair % 256 == 0) continue;
      a.push_back(static_cast<int8_t>(pair / 256));
      b.push_back(static_cast<int8_t>(pair % 256));
    }
    const std::vector<int8_t> quotients = apply<int8_t>(Scalar::FloorDivide, a, b);
    const std::vector<int8_t> remainders = apply<int8_t>(Scalar::Modulo, a, b);
    for (size_t i = 0; i < a.size(); ++i) {
      const auto quotient = static_cast<int>(std::floor(static_cast<double>(a[i]) / b[i]));
      QVERIFY(quotients[i] == static_cast<int8_t>(quotient) && remainders[i] == a[i] - quotient * b[i]);
    }
  }

  void casts_saturate_in_the_body_and_the_tail() {
    const std::vector<float> values{NAN, INFINITY, -INFINITY, 2147483648.0F, -1.9F, 2147483520.0F, 65535.5F};
    const std::vector<int32_t> wanted{0, INT32_MAX, INT32_MIN, INT32_MAX, -1, 2147483520, 65535};
    std::vector<float> many(75);
    for (size_t i = 0; i < many.size(); ++i) many[i] = values[i % values.size()];
    const std::vector<int32_t> wide = apply<int32_t>(Scalar::Cast, many);
    const std::vector<uint16_t> narrow = apply<uint16_t>(Scalar::Cast, many);
    for (size_t i = 0; i < many.size(); ++i) {
      QCOMPARE(wide[i], wanted[i % values.size()]);
      QCOMPARE(narrow[i], std::clamp(wide[i], 0, 65535));
    }
  }

  void half_casts_give_the_bits_of_the_scalar_ones() {
    QVERIFY(casts_as_one_by_one<Float16>());
    QVERIFY(casts_as_one_by_one<BFloat16>());
  }

  void transcendentals_are_accurate_everywhere_and_independent_of_place() {
    std::vector<float> values{0, INFINITY, -INFINITY, NAN, 1e-42F, 88.5F, -100};
    for (int step = -600; step < 600; ++step)
      values.push_back(std::pow(1.11F, static_cast<float>(step)) * (step % 2 == 0 ? 1.0F : -1.0F));
    for (auto function = Scalar::Exp; function <= Scalar::Sigmoid;
         function = static_cast<Scalar>(static_cast<int>(function) + 1)) {
      const std::vector<float> results = apply<float>(function, values);
      const std::vector<double> exact =
          apply<double>(function, std::vector<double>(values.begin(), values.end()));
      for (size_t i = 0; i < values.size(); ++i) {
        const auto wanted = static_cast<float>(exact[i]);
        const bool periodic = function == Scalar::Sin || function == Scalar::Cos;
        const bool close =
            std::abs(results[i] - wanted) <= 1e-6F * std::max(std::abs(wanted), periodic ? 0.1F : 1e-30F);
        QVERIFY2(close || results[i] == wanted || (std::isnan(results[i]) && std::isnan(wanted)),
                 fmt::format("{}({}) gave {}", name_of(function), values[i], results[i]).c_str());
        QCOMPARE(std::bit_cast<uint32_t>(apply<float>(function, std::vector{values[i]})[0]),
                 std::bit_cast<uint32_t>(results[i]));
      }
    }
  }

  void reductions_match_plain_loops() {
    for (const size_t length : {1, 7, 16, 33, 515, 1500}) {
      for (const size_t inner : {1, 3, 300}) {
        const std::vector<float> values = small_numbers<float>(2 * length * inner);
        std::vector<float> sums(2 * inner);
        std::vector<float> largest(2 * inner);
        std::vector<int64_t> places(2 * inner);
        find_reduce_loop(Reduction::Sum, DType::Float32)(values.data(), sums.data(), 2, length, inner);
        find_reduce_loop(Reduction::Max, DType::Float32)(values.data(), largest.data(), 2, length, inner);
        find_reduce_loop(Reduction::ArgMax, DType::Float32)(values.data(), places.data(), 2, length, inner);
        for (size_t i = 0; i < sums.size(); ++i) {
          std::vector<float> run(length);
          for (size_t k = 0; k < length; ++k) run[k] = values[(i / inner * length + k) * inner + i % inner];
          const auto best = std::max_element(run.begin(), run.end());
          QVERIFY(sums[i] == std::accumulate(run.begin(), run.end(), 0.0F) && largest[i] == *best &&
                  places[i] == best - run.begin());
        }
      }
    }
  }

  void long_sums_keep_their_precision() {
    const std::vector<float> tenths(3'000'000, 0.1F);
    float totals[3];
    find_reduce_loop(Reduction::Sum, DType::Float32)(tenths.data(), totals, 1, 1'000'000, 3);
    QVERIFY(std::abs(totals[2] - 100'000) < 1);
    find_reduce_loop(Reduction::Sum, DType::Float32)(tenths.data(), totals, 1, tenths.size(), 1);
    QVERIFY(std::abs(totals[0] - 300'000) < 3);
  }

  void matrix_products_match_plain_loops() {
    for (size_t columns = 1; columns < 40; ++columns) {
      for (const auto& [rows, depth] : {std::pair<size_t, size_t>{1, 0}, {4, 1}, {11, 19}}) {
        QVERIFY(multiplies<float>(rows, depth, columns) && multiplies<double>(rows, depth, columns));
        QVERIFY(multiplies<int32_t>(rows, depth, columns) && multiplies<int64_t>(rows, depth, columns));
      }
    }
  }

  void transposes_match_plain_loops() {
    for (const int64_t rows : {2, 3, 4, 31, 32, 33, 75}) {
      for (const int64_t columns : {2, 3, 4, 31, 32, 33, 75}) {
        QVERIFY(transposes<int8_t>(rows, columns) && transposes<int16_t>(rows, columns));
        QVERIFY(transposes<float>(rows, columns) && transposes<double>(rows, columns));
      }
    }
  }

  void strided_copies_reverse_and_repeat_rows_of_any_length() {
    for (int64_t length = 1; length < 70; ++length) {
      const std::vector<int8_t> from = small_numbers<int8_t>(2 * length);
      for (const int64_t step : {-1, 0, 1}) {
        std::vector<int8_t> to(2 * length + 1, 100);
        const int64_t start = step < 0 ? length - 1 : 0;
        StridedCopy(DType::Int8, {2, length}, {length, step}, {length, 1})(
            reinterpret_cast<const std::byte*>(&from[start]), reinterpret_cast<std::byte*>(to.data()));
        for (int64_t i = 0; i < 2 * length; ++i)
          QCOMPARE(to[i], from[start + i / length * length + i % length * step]);
        QCOMPARE(to.back(), 100);
      }
    }
  }
};

HEADRACE_SUITE(LoopsTest);
#include "loops_test.moc"
