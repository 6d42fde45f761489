#include <QTemporaryDir>
#include <cmath>
#include <set>

#include "function/reference.h"
#include "io/file.h"
#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

class BuiltinsTest : public QObject {
  Q_OBJECT

  // `x` is [[1, 5, 3], [4, 2, 6]], and `s` gives text that is only known when the function runs.
  static void gives(const std::string& expression, const std::string& expected) {
    const std::string actual = run_every_way(
        "def f(i):\n  x = [[1, 5, 3], [4, 2, 6]] + i * 0\n  s = lambda t: t if i >= 0 else ''\n  return " +
            expression,
        2);
    QVERIFY2(actual == expected + " | " + expected, (expression + " gave " + actual).c_str());
  }

  static std::vector<double> sample(const std::string& expression, int64_t count) {
    const Chunk chunk = made_by("lambda i: float64(" + expression + ")", count);
    const std::span<const double> values = chunk.columns[0].dense().values<double>();
    return {values.begin(), values.end()};
  }

  // Kolmogorov and Smirnov's test, at a level that a true sample fails once in ten thousand seeds.
  template <typename Distribution>
  static bool follows(std::vector<double> values, Distribution cumulative) {
    std::sort(values.begin(), values.end());
    const auto count = static_cast<double>(values.size());
    double distance = 0;
    for (size_t i = 0; i < values.size(); ++i)
      distance = std::max(distance, std::abs(cumulative(values[i]) - (static_cast<double>(i) + 0.5) / count));
    return distance * std::sqrt(count) < 2.23;
  }

 private slots:
  void elementwise() {
    gives(
        "[abs(-x)[0], minimum(x, 3)[0], maximum(x, 3)[0], clip(x, 2, 4)[0], relu(x - 3)[0], where(x > 2, x, "
        "0)[0]]",
        "[[1, 5, 3], [1, 3, 3], [3, 5, 3], [2, 4, 3], [0, 2, 0], [0, 5, 3]]");
    gives("[round(x / 2)[0], floor(-x / 2)[0], ceil(x / 2)[0], round(x / 8, 1)[0]]",
          "[[0.0, 2.0, 2.0], [-1.0, -3.0, -2.0], [1.0, 3.0, 2.0], [0.1, 0.6, 0.4]]");
    gives("[sqrt(x)[1, 0], exp(x - 1)[0, 0], log(x - 1)[0, 0], sigmoid(x * 1000)[0, 0]]",
          "[2.0, 1.0, -inf, 1.0]");
    gives("isnan(maximum(sqrt(2 - x[0]), 0))", "[False, True, True]");
    gives("where(x[0] > 2, 'big', s('small'))", R"(["small", "big", "big"])");
  }

  void reductions() {
    gives("[sum(x), min(x), max(x), argmax(x), argmin(x), max(x[0, 0], 2), min([3, len(x)]), sum(x[:0])]",
          "[21, 1, 6, 5, 0, 2, 2, 0]");
    gives(
        "{'a': sum(x, 0), 'b': max(x, axis=-1, keepdims=True), 'c': argmax(x, 1), 'd': mean(x, 0), 'e': "
        "std(x, 0)}",
        "[5, 7, 9], [[5], [6]], [1, 2], [2.5, 3.5, 4.5], [1.5, 1.5, 1.5]");
    gives("sum(stack([x, x * 10]), [0, 2])", "[99, 132]");
    gives("[any(x > 5), any(x > 6), all(x), all(x - 1), any(x[:0]), all(x[:0])]",
          "[True, False, True, False, False, True]");
    gives("mean(x * 0 + 4000000000000000000)", "4e+18");
    gives("max(x[:0])", "4:10: max of int64[0,3] has no values to choose from.");
  }

  void matrix_products() {
    gives("x @ x.T", "[[35, 32], [32, 56]]");
    gives("{'a': x @ [1, 0, 2], 'b': [1, 1] @ x, 'c': x[0] @ x[1], 'd': uint8(x) @ [100, 0, 0]}",
          "[7, 16], [5, 7, 9], 32, [100, 144]");
    gives("stack([x, -x])[:, None] @ float32([[[1], [0], [0]], [[0], [1], [0]]])",
          "[[[[1.0], [4.0]], [[5.0], [2.0]]], [[[-1.0], [-4.0]], [[-5.0], [-2.0]]]]");
  }

  void shapes() {
    gives("{'a': x.reshape(3, -1), 'b': flip(x), 'c': flip(x, 0), 'd': x.shape, 'e': x.size}",
          "[[1, 5], [3, 4], [2, 6]], [[6, 2, 4], [3, 5, 1]], [[4, 2, 6], [1, 5, 3]], [2, 3], 6");
    gives("transpose(x[None], [2, 0, 1])", "[[[1, 4]], [[5, 2]], [[3, 6]]]");
    gives("{'a': stack([x[0], x[1]], -1), 'b': concatenate([x, [[0], [9]]], 1)}",
          "[[1, 4], [5, 2], [3, 6]], [[1, 5, 3, 0], [4, 2, 6, 9]]");
    gives(
        "{'a': gather(x, [2, -3], 1), 'b': one_hot(x[1, 1], 3), 'c': eye(2, 3, int8), 'd': full(x[1, 1], 7), "
        "'e': arange(1, 0, -0.5)}",
        "[[3, 1], [6, 4]], [0.0, 0.0, 1.0], [[1, 0, 0], [0, 1, 0]], [7, 7], [1.0, 0.5]");
    gives("one_hot(x, 6)", "4:10: class 6 is out of range for 6 classes.");
  }

  void padding() {
    gives("pad(x, [[1, 0], [0, x[0, 0]]], constant_values=9)", "[[9, 9, 9, 9], [1, 5, 3, 9], [4, 2, 6, 9]]");
    gives("[pad(x[0], [4, 1], mode) for mode in ['edge', 'reflect', 'symmetric', 'wrap']]",
          "[[1, 1, 1, 1, 1, 5, 3, 3], [1, 5, 3, 5, 1, 5, 3, 5], [3, 3, 5, 1, 1, 5, 3, 3], [3, 1, 5, 3, 1, 5, "
          "3, 1]]");
    gives("pad(split(s('a b')), [0, 1])", R"(["a", "b", ""])");
  }

  void text() {
    gives(
        "{'a': split(s(' a \\t b ')), 'b': s('a,,b,').split(','), 'c': split(s('a b c'), maxsplit=1), 'd': "
        "split(s(''))}",
        R"(["a", "b"], ["a", "", "b", ""], ["a", "b c"], [])");
    gives(
        "[lower(s('ÀB Ω')), strip(s(' a b\\n')), strip(s('éaè'), 'é'), replace(s('aXbX'), 'X', '--'), "
        "replace(s('Xa'), 'X', '')]",
        R"(["àb ω", "a b", "aè", "a--b--", "a"])");
    gives(
        "{'a': to_number(split(s('1.5 -2e2 +3'))), 'b': int(s(' 12 ')), 'c': utf8_bytes(s('aé')), 'd': "
        "s('ab').endswith('b')}",
        "[1.5, -200.0, 3.0], 12, [97, 195, 169], True");
    gives("to_number(s('12x'))", R"(4:10: "12x" is not a number.)");
    gives("to_number(s('300'), uint8)", R"(4:10: "300" does not fit in uint8.)");
    // XXH3-64 of no bytes is 0x2D06800538D394C2.
    gives("hash_bucket(s(''), 65536)", std::to_string(0x94C2));
  }

  void long_text() {
    gives(
        "[len(split(join('', ['ab ' for i in range(700)]) + s('c'), ' ')), "
        "len(split(join('', ['ab \\n' for i in range(700)]) + s('c')))]",
        "[701, 701]");
    gives("lower(s('@ABCDEFGHIJKLMNOPQRSTUVWXYZ[ É'))", "\"@abcdefghijklmnopqrstuvwxyz[ é\"");
    gives("hash_bucket(split(s('a,'), ','), 65536) == hash_bucket([s('a'), s('')], 65536)", "[True, True]");
  }

  void parts_of_json() {
    const std::string json = "s('{\"m\": {\"t\": [\"a\\\\u00e9\", 1.10, null, [2 , 3] ], \"a/b\": true}}')";
    const auto part = [&](const std::string& rest) { return "from_json(" + json + ", " + rest + ")"; };
    gives(part("['m.t[0]', 'm.t[1]', 'm.t[2]', 'm.t[3]']"), R"(["aé", "1.10", "", "[2 , 3]"])");
    gives(part("'m.t[3][1]', 'uint8'"), "3");
    gives(part("'m.t[1]', 'float32'"), "1.1");
    gives(part("'m.a/b', 'bool'"), "True");
    gives("from_json(s('7'), '', 'int64')", "7");
    gives("from_json(s('[1]'), '[1]')", R"(4:10: "[1]" has nothing at "[1]".)");
    gives("from_json(s('[null]'), '[0]', 'int64')", R"(4:10: "[null]" has no value at "[0]".)");
    gives("from_json(s('[1]'), 'a..b')", R"(4:10: "a..b" is not a path. Write one such as "meta.tags[0]".)");
    gives("from_json(s('nothing'), '')", R"(4:10: "nothing" is not valid JSON.)");
  }

  void lookup() {
    gives(
        "{'a': lookup(split(s('b z a')), ['a', 'b'], -5), 'b': lookup(s('z'), {'a': 0.5}, 2), 'c': "
        "lookup(x[1], [6, 4, 2])}",
        "[1, -5, 0], 2.0, [1, 2, 0]");
    gives("lookup(s('z'), ['a'])",
          R"(4:10: "z" is not in the vocabulary ["a"]. Add it, or give lookup a default.)");
    gives("lookup([0.1, 2, nan, -0.0] * float32(x[0, 0]), [0, 2, 0.1], -1)", "[2, 1, -1, 0]");
    gives("lookup(x[0], [3.0, 5.5, 1.0], -1)", "[2, -1, 0]");
    gives("lookup(s('z'), [], -1)", "-1");
  }

  void read_file_starts_from_the_pipelines_folder() {
    const QTemporaryDir temporary;
    const std::filesystem::path folder = temporary.path().toStdString();
    write_file_atomically(folder / "0.txt", "first");
    const std::vector<std::string> results =
        run_one_way("lambda i: read_file(f'{i}.txt')", counting(2), {.options = {.directory = folder}});
    COMPARE_TEXT(results[0], "\"first\"");
    VERIFY_CONTAINS(std::string_view{results[1]}, "1.txt");

    const FunctionOptions options{.directory = "elsewhere", .paths_from_current_folder = {"given", "other/"}};
    const std::vector<std::string> failures =
        run_one_way("lambda i: read_file(['given', 'given/a', 'other/a', 'givens/a'][i])", counting(4),
                    {.options = options});
    for (size_t i = 0; i < failures.size(); ++i)
      QCOMPARE(failures[i].find("elsewhere") != std::string::npos, i == 3);
  }

  void random_numbers_follow_their_distributions() {
    const auto normal = [](double x) { return std::erfc((1 - x) / 2 / std::sqrt(2.0)) / 2; };
    // Across elements, then within one.
    for (const auto& [shape, count] : {std::pair{"[]", 20'000}, {"[20000]", 1}}) {
      const std::string end = std::string(", ") + shape + ")";
      QVERIFY(follows(sample("random_uniform(2, 6" + end, count), [](double x) { return (x - 2) / 4; }));
      QVERIFY(follows(sample("random_normal(1, 2" + end, count), normal));
      QVERIFY(follows(sample("random_beta(2, 3" + end, count),
                      [](double x) { return x * x * (6 - 8 * x + 3 * x * x); }));
      QVERIFY(follows(sample("random_beta(0.2, 1" + end, count), [](double x) { return std::pow(x, 0.2); }));
      std::map<double, int> faces;
      for (const double face : sample("random_int(-1, 3" + end, count)) ++faces[face];
      QCOMPARE(faces.size(), 4U);
      for (const double face : {-1, 0, 1, 2}) QVERIFY(std::abs(faces[face] - 5000) < 280);
    }
    QVERIFY(!follows(sample("random_normal(1.2, 2)", 20'000), normal));
  }

  void draws_differ_between_calls_passes_rows_and_elements() {
    const char* source =
        "def draw(v=0): return random_int(0, 1 << 52)\n"
        "def f(i):\n  all = [draw(), draw()]\n  for k in range(3): all.append(draw())\n"
        "  for k in range(i * 0 + 2):\n    for m in range(i * 0 + 2): all.append(draw())\n"
        "  return reshape(concatenate([all, map_fn(draw, zeros(3))]), [12])";
    const Chunk drawn = made_by(source, 50);
    const std::span<const int64_t> values = drawn.columns[0].dense().values<int64_t>();
    QCOMPARE(std::set(values.begin(), values.end()).size(), 600U);
    QVERIFY(!run_every_way(source, 50).starts_with("DISAGREEMENT"));
  }

  // Saved seeds depend on these never changing.
  void draws_for_a_seed_are_fixed() {
    COMPARE_TEXT(run_every_way("lambda i: {'u': random_uniform(), 'n': round(random_normal(), 3), 'b': "
                               "round(random_beta(2, 2), 3), "
                               "'k': map_fn(lambda v: random_int(0, 1000), [0, 0])}"),
                 "0.83297956, -0.67, 0.25, [296, 289]");
  }

  void the_manuals_reference_is_current() {
    const Bytes page = read_file(HEADRACE_SOURCE_DIR "/docs/builtins.md");
    QVERIFY2(page.view() == builtin_reference_markdown(),
             "run: headrace nodes --functions > docs/builtins.md");
  }
};

HEADRACE_SUITE(BuiltinsTest);
#include "builtins_test.moc"
