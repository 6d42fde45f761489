#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "kernels/numeric/elementwise.h"
#include "kernels/numeric/gather.h"
#include "kernels/numeric/matmul.h"
#include "kernels/numeric/random_fill.h"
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
    const std::vector<T> a = small_numbers<T>(rows * std::max<size_t>(depth, 1));
    const std::vector<T> b = small_numbers<T>(std::max<size_t>(depth, 1) * columns);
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

  // Every reduction of random values, with ties and, among floats, a few NaNs.
  template <typename T>
  static bool reduces(size_t length, size_t inner) {
    static std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
    constexpr size_t kOuter = 35;
    const size_t outer = length * inner > 1000 ? 2 : kOuter;
    std::vector<T> values = small_numbers<T>(outer * length * inner);
    if constexpr (std::is_integral_v<T>) {
      for (T& value : values) value = static_cast<T>(length % 2 == 0 ? random() : ~(random() % 2));
    } else {
      for (int nans = 0; nans < 3; ++nans) values[random() % (values.size() / 2)] = NAN;
    }
    using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    const auto reduced = [&]<typename Result>(Reduction reduction, Result /*type*/) {
      std::vector<Result> results(outer * inner);
      find_reduce_loop(reduction, dtype_of<T>())(values.data(), results.data(), outer, length, inner);
      return results;
    };
    const auto sums = reduced(Reduction::Sum, Sum());
    const std::array extremes{reduced(Reduction::Min, T()), reduced(Reduction::Max, T())};
    const std::array places{reduced(Reduction::ArgMin, int64_t()), reduced(Reduction::ArgMax, int64_t())};
    const auto same = [](auto a, auto b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    for (size_t i = 0; i < sums.size(); ++i) {
      std::vector<T> run(length);
      for (size_t k = 0; k < length; ++k) run[k] = values[(i / inner * length + k) * inner + i % inner];
      Sum total = 0;
      for (const T value : run) total += +value;
      if (!same(sums[i], total)) return false;
      const auto nan = std::ranges::find_if(run, [](T value) { return std::isnan(value); });
      for (const int side : {0, 1}) {
        const auto best = nan != run.end() ? nan
                          : side == 0      ? std::ranges::min_element(run)
                                           : std::ranges::max_element(run);
        if (!same(extremes.at(side)[i], *best) || places.at(side)[i] != best - run.begin()) return false;
      }
    }
    return true;
  }

  template <typename T>
  static bool divides(const std::vector<int64_t>& numbers) {
    std::vector<T> a;
    std::vector<T> b;
    for (size_t pair = 0; pair < numbers.size() * numbers.size(); ++pair) {
      a.push_back(static_cast<T>(numbers[pair / numbers.size()]));
      b.push_back(static_cast<T>(numbers[pair % numbers.size()]));
    }
    const std::vector<T> quotients = apply<T>(Scalar::FloorDivide, a, b);
    const std::vector<T> remainders = apply<T>(Scalar::Modulo, a, b);
    for (size_t i = 0; i < a.size(); ++i) {
      const __int128_t remainder = b[i] == 0 ? 0 : (__int128_t{a[i]} % b[i] + b[i]) % b[i];
      const __int128_t quotient = b[i] == 0 ? 0 : (a[i] - remainder) / b[i];
      if (quotients[i] != static_cast<T>(quotient) || remainders[i] != remainder) return false;
    }
    return true;
  }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<qint64>("target");
    for (const int64_t target : hwy::SupportedAndGeneratedTargets())
      QTest::newRow(hwy::TargetName(target)) << qint64{target};
  }

  void init() {
    QFETCH_GLOBAL(const qint64, target);
    hwy::GetChosenTarget().Update(target);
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
    std::vector<float> values{0,    INFINITY, -INFINITY, NAN, 1e-42F,      88.5F,
                              -100, -104,     -0.0F,     -1,  -0.9999999F, -0.999F};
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
    for (const size_t length : {1, 2, 3, 4, 7, 16, 33, 130, 515, 1500}) {
      for (const size_t inner : {1, 3, 32, 600}) {
        QVERIFY(reduces<float>(length, inner) && reduces<double>(length, inner));
        QVERIFY(reduces<uint8_t>(length, inner) && reduces<int8_t>(length, inner));
        QVERIFY(reduces<uint16_t>(length, inner) && reduces<int16_t>(length, inner));
        QVERIFY(reduces<int32_t>(length, inner) && reduces<int64_t>(length, inner));
      }
    }
    QVERIFY(reduces<uint8_t>(300'001, 1) && reduces<uint16_t>(40'001, 33));
  }

  void wide_division_rounds_down() {
    std::vector<int64_t> numbers{0, 1, -1, 2, 7, -7, 1000, -999, (1 << 30) - 1, -(1 << 30)};
    QVERIFY(divides<int64_t>(numbers));
    numbers.insert(numbers.end(), {INT32_MAX, INT32_MAX - 1, INT32_MIN, INT32_MIN + 1, 65535});
    QVERIFY(divides<uint16_t>(numbers) && divides<int32_t>(numbers) && divides<int64_t>(numbers));
    QVERIFY(divides<int64_t>({INT64_MAX, INT64_MIN, -1, 3}));
  }

  void float_remainders_are_those_of_fmod() {
    std::vector<float> a;
    std::vector<float> b;
    for (const float divisor : {0.3F, -0.3F, 1.0F, 360.0F, -7.0F}) {
      for (int step = -3000; step < 3000; ++step) {
        const float multiple = divisor * static_cast<float>(step * std::abs(step));
        a.insert(a.end(), {multiple, std::nextafter(multiple, 1.0F), 0.001F * static_cast<float>(step)});
        b.resize(a.size(), divisor);
      }
    }
    const std::vector<float> quick = apply<float>(Scalar::Modulo, a, b);
    // One huge quotient sends the whole call to fmod.
    a.push_back(1e30F);
    b.push_back(3);
    const std::vector<float> exact = apply<float>(Scalar::Modulo, a, b);
    const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
    QVERIFY(std::ranges::equal(quick, std::span(exact).first(quick.size()), {}, bits, bits));
    QCOMPARE(exact.back(), std::fmod(1e30F, 3.0F));
  }

  void int64_is_rounded_to_floats_once() {
    for (const int64_t large :
         {int64_t{5}, (int64_t{1} << 60) + (int64_t{1} << 36) + 1, INT64_MAX, INT64_MIN}) {
      std::vector<int64_t> values{0, -1, INT32_MAX, INT32_MIN, 16'777'217};
      values.resize(41, large);
      const auto as = []<typename T>(T result, int64_t value) { return result == static_cast<T>(value); };
      QVERIFY(std::ranges::equal(apply<float>(Scalar::Cast, values), values, as));
      QVERIFY(std::ranges::equal(apply<double>(Scalar::Cast, values), values, as));
    }
  }

  void powers_are_the_rounded_ones_of_doubles() {
    const std::vector<float> numbers{0,    -0.0F,  1,     -1,  2,    3,        -3,        0.3F, 0.8F,
                                     2.2F, 1e-40F, 1e30F, 127, -149, INFINITY, -INFINITY, NAN};
    std::vector<float> bases;
    std::vector<float> exponents;
    for (size_t pair = 0; pair < numbers.size() * numbers.size(); ++pair) {
      bases.push_back(numbers[pair / numbers.size()]);
      exponents.push_back(numbers[pair % numbers.size()]);
    }
    const std::vector<float> results = apply<float>(Scalar::Power, bases, exponents);
    for (size_t i = 0; i < results.size(); ++i) {
      const auto wanted = static_cast<float>(std::pow(double{bases[i]}, double{exponents[i]}));
      QVERIFY2(results[i] == wanted || (std::isnan(results[i]) && std::isnan(wanted)),
               fmt::format("{} ** {} gave {}", bases[i], exponents[i], results[i]).c_str());
    }
  }

  void random_fills_equal_single_draws() {
    const RandomKey key(0x123456789abcdef0);
    constexpr uint64_t kPosition = 0x500000007;
    constexpr uint64_t kFirst = 0xfffffff0;  // so that the index carries into its high word
    constexpr size_t kBlocks = 200'003;
    std::vector<uint32_t> words(4 * kBlocks);
    random_blocks(key, kPosition, kFirst, kBlocks, words.data());
    for (size_t i = 0; i < kBlocks; ++i)
      QVERIFY(std::ranges::equal(std::span(&words[4 * i], 4), key.block(kPosition, kFirst + i)));
    // The ends of the logarithm, and the cosine's zeros.
    for (const uint32_t radius : {0U, 1U, ~0U}) {
      for (const uint32_t angle : {0U, 0x3fffffffU, 0x40000000U, 0xbfffffffU, 0xc0000000U, ~0U})
        words.insert(words.begin(), {radius, angle});
    }
    std::vector<float> normals(words.size() / 2);
    standard_normals(words.data(), normals.size(), normals.data());
    for (size_t i = 0; i < normals.size(); ++i)
      QVERIFY(normals[i] == static_cast<float>(standard_normal(words[2 * i], words[2 * i + 1])));
  }

  void gathers_take_items_of_any_size() {
    std::vector<uint8_t> positions(2000);
    for (size_t i = 0; i < positions.size(); ++i) positions[i] = i % 100 < 50 ? i * 89 : i;
    for (size_t item = 1; item < 70; ++item) {
      for (const size_t stride : {item, item + 3}) {
        std::vector<std::byte> table(255 * stride + item);
        for (size_t i = 0; i < table.size(); ++i) table[i] = static_cast<std::byte>(i * i / 7 + i);
        std::vector<std::byte> expected;
        for (const size_t position : positions)
          std::copy_n(&table[position * stride], item, std::back_inserter(expected));
        for (const int64_t uses : {1, 9}) {
          std::vector<std::byte> actual(expected.size());
          Gather<uint8_t>(positions, static_cast<int64_t>(stride), item, uses)(table.data(), actual.data());
          QVERIFY(actual == expected);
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
      for (const auto& [rows, depth] :
           {std::pair<size_t, size_t>{1, 0}, {4, 1}, {11, 19}, {21, 3}, {51, 150}}) {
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

  // The arrays are exactly as large as the copy needs, so that a sanitizer sees any stray access.
  void strided_copies_of_any_layout_match_plain_loops() {
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
    const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
    for (int round = 0; round < 3000; ++round) {
      const Shape whole{1 + below(45), 1 + below(45), 1 + below(round % 4 == 0 ? 9 : 4)};
      std::array axes{0, 1, 2};
      if (round % 3 == 0) std::ranges::shuffle(axes, random);
      Shape sizes;
      Strides from{};
      int64_t start = 0;
      for (const int axis : axes) {
        const int64_t step = std::array{1, 1, 1, 1, -1, -1, 2, -2, 3, 0}.at(below(10));
        const int64_t stride = contiguous_strides(whole)[axis];
        from[sizes.rank()] = step * stride;
        sizes.push_back(step == 0 ? whole[axis] : (whole[axis] - 1) / std::abs(step) + 1);
        start += step < 0 ? (whole[axis] - 1) * stride : 0;
      }
      const DType dtype = std::array{DType::UInt8, DType::UInt8, DType::Int16, DType::Int32}.at(below(4));
      const size_t width = size_of(dtype);
      std::vector<std::byte> source(whole.count() * width);
      for (std::byte& byte : source) byte = static_cast<std::byte>(random());
      std::vector<std::byte> expected(sizes.count() * width);
      for (int64_t i = 0; i < sizes.count(); ++i) {
        const int64_t place = start + i / sizes[2] / sizes[1] * from[0] + i / sizes[2] % sizes[1] * from[1] +
                              i % sizes[2] * from[2];
        std::memcpy(&expected[i * width], &source[place * width], width);
      }
      std::vector<std::byte> actual(expected.size());
      StridedCopy(dtype, sizes, from, contiguous_strides(sizes))(&source[start * width], actual.data());
      QVERIFY(actual == expected);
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
