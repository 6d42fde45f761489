#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

// The expected values are those of CPython with NumPy. Each function gets i = 0, 1, ... and runs in every
// mode.
class LanguageTest : public QObject {
  Q_OBJECT

  static void gives(const char* source, int64_t count, const std::string& expected) {
    const std::string actual = run_every_way(source, count);
    QVERIFY2(actual == expected,
             (std::string(source) + "\ngave     " + actual + "\nexpected " + expected).c_str());
  }

 private slots:
  void operators_follow_python() {
    gives("lambda i: [(i - 7) // 2, (i - 7) % 4, (i + 7) % -3, (i + 7) // -2, -2 ** 2, (i + 2) ** 10]", 1,
          "[-4, 1, -2, -4, -4, 1024]");
    gives("lambda i: [(i - 7.5) // 2, (i - 7.5) % 2, (i + 1) / 4, 2 ** -1]", 1, "[-4.0, 0.5, 0.25, 0.5]");
    gives(
        "lambda i: [(i + 6) & 3, (i + 6) | 1, (i + 6) ^ 5, ~i, (i + 1) << 62, (i - 8) >> 1, (i + 1) << 64, "
        "(i - 1) >> 99]",
        1, "[2, 7, 3, -1, 4611686018427387904, -4, 0, -1]");
    gives("lambda i: [0 < i < 2, i in [0, 2], i not in (2,), not i, i is None]", 3,
          "[False, True, True, True, False] | [True, False, True, False, False] | [False, True, False, "
          "False, False]");
    gives("lambda i: (i or 7) + (i and 100)", 2, "7 | 101");
    gives("lambda i: [0x1F, 0b11, 0o17, 1_000, 1e2, .5]", 1, "[31.0, 3.0, 15.0, 1000.0, 100.0, 0.5]");
  }

  void integers_wrap_and_casts_saturate() {
    gives("lambda i: uint8(i + 200) + 100", 1, "44");
    gives("lambda i: (i - 9223372036854775807 - 1) // -1", 1, "-9223372036854775808");
    gives("lambda i: uint8([-3.5, 2.9, 300.0, nan, inf] + float32(i))", 1, "[0, 2, 255, 0, 255]");
    gives("lambda i: int64([-1e30, 1e30, -2.9] + float32(i))", 1,
          "[-9223372036854775808, 9223372036854775807, -2]");
    gives("lambda i: float16(i + 2048) + 1", 1, "2048.0");
  }

  void types_promote_as_in_torch() {
    COMPARE_TEXT(
        signature_of("lambda i: {'a': uint8(i) + int8(i), 'b': uint16(i) + int8(i), 'c': i + float16(i), "
                     "'d': float16(i) + bfloat16(i), 'e': uint16(i) + uint8(i), 'f': (i > 0) + 1, 'g': (i > "
                     "0) * int8(i)}"),
        "a: int16, b: int32, c: float16, d: float32, e: uint16, f: int64, g: int8");
    COMPARE_TEXT(
        signature_of(
            "lambda i: {'a': uint8(i) + [1, 2], 'b': uint8(i) * 0.5, 'c': float64(i) * 0.1, 'd': i / i, "
            "'e': sum(uint8([i])), 'f': mean([i]), 'g': 1.5, 'h': uint8(i) if i else 3}"),
        "a: uint8[2], b: float32, c: float64, d: float32, e: int64, f: float32, g: float32, h: uint8");
  }

  void types_can_be_compared() {
    gives("lambda i: [i.dtype == int64, i.dtype != int64, float32 == i.dtype, i.dtype == 'int64']", 1,
          "[True, False, False, True]");
  }

  void plain_numbers_adopt_a_type_even_when_they_depend_on_the_data() {
    COMPARE_TEXT(signature_of("lambda i: uint8(i) + len(arange(i))"), "i: uint8");
    gives("lambda i: uint8(1) + len(arange(i * 300))", 2,
          "1 | 1:20: 300 does not fit in uint8. Cast the other value to a wider type first, as in int64(x).");
    gives(
        "lambda i: [uint8(i) < 300, uint8(i) > -1, i + 16777217 > 16777216.0, uint8(i) < len(arange(i + "
        "256))]",
        1, "[True, True, True, True]");
    gives("lambda i: uint8(i + 250) / 1000", 1, "0.25");
  }

  void fields_are_taken_by_name() {
    const Chunk input = made_by("lambda i: {'a': i, 'b': i + 10, 'Sale Price': 1.5}", 2);
    COMPARE_TEXT(run_every_way("lambda b, a: b - a", input), "0, 10, 1.5 | 1, 10, 1.5");
    COMPARE_TEXT(run_every_way("lambda b, **rest: {**rest, 'a': b, 'p': rest['Sale Price'] * 2}", input),
                 "10, 1.5, 3.0 | 11, 1.5, 3.0");
    COMPARE_TEXT(run_every_way("lambda a, scale=3: {'a': a * scale}", input), "0 | 3");
    gives("lambda anything: anything + 1", 2, "1 | 2");
  }

  void variables_are_constants() {
    const Constant::Members variables{
        {"size", {int64_t{2}}},
        {"split", {std::string("a b")}},
        {"stats", {Constant::Members{{"mean", {Constant::List{{0.5}, {1.5}}}}}}}};
    COMPARE_TEXT(run_every_way("lambda i: {'a': zeros(size) + stats['mean'], 'b': split(split)}", counting(1),
                               variables),
                 "[0.5, 1.5], [\"a\", \"b\"]");
  }

  void branches_join() {
    gives(
        "def f(i):\n  if i == 0:\n    y = [1]\n  elif i == 1:\n    y = [2.5, 3]\n  else:\n    y = []\n  "
        "return y + [9]",
        3, "[1.0, 9.0] | [2.5, 3.0, 9.0] | [9.0]");
    gives(
        "def f(i):\n  if i > 0:\n    if i > 1:\n      return 'big'\n    t = [i]\n  else:\n    t = i\n  "
        "return f'{i}'",
        3, "\"0\" | \"1\" | \"big\"");
    gives("def f(i):\n  if i == 0:\n    return 5\n  if i == 1:\n    return 6\n  assert False, f'not {i}'", 3,
          "5 | 6 | 6:3: an assert failed: not 2");
    gives("lambda i: 10 // i if i else -1", 3, "-1 | 10 | 5");
    gives("lambda i: i < 2 and [4, 0][i] > 0", 3, "True | False | False");
  }

  void loops_take_their_own_number_of_passes() {
    gives(
        "def f(i):\n  n, steps = i + 5, 0\n  while n != 1:\n    n = n // 2 if n % 2 == 0 else 3 * n + 1\n    "
        "steps += 1\n  return steps",
        4, "5 | 8 | 16 | 3");
    gives("def f(i):\n  t = 0\n  for k in range(10, i, -3):\n    t += k\n  return t", 5,
          "22 | 21 | 21 | 21 | 17");
    gives(
        "def f(i):\n  t = 0\n  for k in range(1000):\n    if k % 2: continue\n    if k > 2 * i: break\n    t "
        "+= k\n  return t",
        4, "0 | 2 | 6 | 12");
    gives(
        "def f(i):\n  for a in range(i):\n    for b in range(a):\n      if a * b == 6:\n        return a * "
        "10 + b\n  return -1",
        5, "-1 | -1 | -1 | -1 | 32");
    gives("def f(i):\n  while True:\n    y = i * 2\n    i += 1\n    if y > 3: break\n  return y", 4,
          "4 | 4 | 4 | 6");
    gives("def f(i):\n  while True:\n    i += 2\n    if i > 4:\n      return i", 2, "6 | 5");
    gives("def f(i):\n  x = arange(8)\n  while len(x) > i + 1:\n    x = x[::2]\n  return x", 2,
          "[0] | [0, 4]");
    gives(
        "def f(i):\n  t = 0\n  for k, (a, b) in enumerate(zip(arange(i), reversed(range(9)))):\n    t += k * "
        "a * b\n  return t",
        4, "0 | 0 | 7 | 31");
  }

  void lists_grow_in_loops() {
    gives("def f(i):\n  rows = []\n  for k in range(i):\n    rows.append([k, k * k])\n  return stack(rows)",
          4, "[] | [[0, 0]] | [[0, 0], [1, 1]] | [[0, 0], [1, 1], [2, 4]]");
    gives("def f(i):\n  seen = [0] * 3\n  for v in [i, 2, 2]:\n    seen[v] += 1\n  return seen", 3,
          "[1, 0, 2] | [0, 1, 2] | [0, 0, 3]");
    gives("lambda i: {f'x{k}': i * k for k in range(4) if k % 2}", 2, "0, 0 | 1, 3");
  }

  void functions_nest() {
    gives(
        "SCALE = 3\ndef add(a, b=1):\n  'A docstring.'\n  return a + b\ndef f(i: int) -> int:\n  def "
        "scaled(v): return v * SCALE + i\n  return add(scaled(2), b=add(i))",
        2, "7 | 9");
    gives("def power(x, n):\n  return 1 if n == 0 else x * power(x, n - 1)\nlambda i: power(i, 3)", 4,
          "0 | 1 | 8 | 27");
    gives(
        "def both(a, b): return b, a\ndef f(i):\n  a, b = both(*[i, 5]); c, d = arange(i + 2)\n  return [a, "
        "b, c, d]",
        2, "[5, 0, 0, 1] | 3:25: cannot unpack int64[3] into 2 names.");
  }

  void indexing_is_numpys() {
    const std::string x = "(reshape(arange(24), [2, 3, 4]) + i)";
    const auto picks = [&](const std::string& index, const char* expected) {
      gives(("lambda i: " + x + index).c_str(), 1, expected);
    };
    picks("[1, ::-1, -1]", "[23, 19, 15]");
    picks("[..., None, 2:99:5]", "[[[[2]], [[6]], [[10]]], [[[14]], [[18]], [[22]]]]");
    picks("[:, [0, 2], [1, 3]]", "[[1, 11], [13, 23]]");
    picks("[[0, 1], :, 1]", "[[1, 5, 9], [13, 17, 21]]");
    picks("[0, :, [0, 3]]", "[[0, 4, 8], [3, 7, 11]]");
    picks("[:, [True, False, True], 0]", "[[0, 8], [12, 20]]");
    picks("[" + x + " % 7 == 0]", "[0, 7, 14, 21]");
    gives("lambda i: arange(5)[i:i + 2]", 6, "[0, 1] | [1, 2] | [2, 3] | [3, 4] | [4] | []");
  }

  void assignment_copies() {
    gives("def f(i):\n  a = arange(4) + i\n  b = a\n  b[1:3] = [7, 8]\n  b[i] += 100\n  return [a, b]", 2,
          "[[0, 1, 2, 3], [100, 7, 8, 3]] | [[1, 2, 3, 4], [1, 107, 8, 4]]");
    gives("def f(i):\n  a = arange(4) + i\n  a[::-1] = a\n  a[a > 2] = -1\n  return a", 2,
          "[-1, 2, 1, 0] | [-1, -1, 2, 1]");
    gives("def f(i):\n  d = {'m': zeros([2, 2], int32)}\n  d['m'][i][1] = 4\n  return d", 2,
          "[[0, 4], [0, 0]] | [[0, 0], [0, 4]]");
  }

  void a_change_that_only_reaches_a_copy_is_refused() {
    const auto with = [](const std::string& body) {
      return run_every_way("def f(i):\n  x = zeros([2, 2], int32) + i\n  " + body + "\n  return x");
    };
    for (const char* lost :
         {"for r in x:\n    r[0] += 1\n    r[1] = r[0]", "for n, r in enumerate(x):\n    r *= n",
          "for n in range(2):\n    r = x[n]\n    if n:\n      r[0] = 1", "r = x\n  r[0] = 1",
          "for r in x:\n    r[0] = 1\n  for r in x:\n    x = x + r",
          "d = {'a': []}\n  r = d['a']\n  for n in range(2):\n    r.append(n)",
          "def g(r):\n    r[0] = 1\n  g(x)", "def g(r):\n    r += 1\n  g(x)"})
      VERIFY_CONTAINS(with(lost), "this change is lost, since r is a copy");
    for (const char* kept :
         {"for n, r in enumerate(x):\n    r += 1\n    x[n] = r",
          "r = x[0]\n  for n in range(3):\n    x = x + r // 2\n    r[:] += 1",
          "r = x\n  while i < 1:\n    r[:] = 1\n    if i == 0:\n      break\n    r = x\n  x = r",
          "r = x\n  g = lambda: r\n  r[:] = 1\n  x = g()",
          "def g(r):\n    r[:] = 1\n    return r\n  x = g(x)", "def unused(r):\n    r[0] = 1\n  x += 1"})
      COMPARE_TEXT(with(kept), "[[1, 1], [1, 1]]");
  }

  void map_fn_runs_a_function_on_each_row() {
    gives("lambda i: map_fn(lambda v: v * i if v % 2 else -v, arange(4))", 3,
          "[0, 0, -2, 0] | [0, 1, -2, 3] | [0, 2, -2, 6]");
    gives("lambda i: map_fn(lambda r: map_fn(lambda v: v - min(r), r), reshape(arange(i * 2) ** 2, [-1, 2]))",
          3, "[] | [[0, 1]] | [[0, 1], [0, 5]]");
    gives("lambda i: map_fn(lambda v: {'a': v, 'b': [v, 1]}, [i, 5])", 1, "[0, 5], [[0, 1], [5, 1]]");
    gives("lambda i: map_fn(lambda v: arange(v), [1, i])", 2,
          "1:11: map_fn cannot stack its results: row 0 gives int64[1], row 1 gives int64[0]. | [[0], [0]]");
    gives("lambda i: sum(map_fn(lambda v: [1, 2][v // 9000] * i, arange(17998) + i))", 4,
          "0 | 26997 | 53996 | 1:38: index 2 is out of range for axis 0 of int64[2].");
  }

  void text_is_sliced_and_joined() {
    gives("lambda i: [f'ab{i}cd'[1:-1], 'wxyz'[i:], 'wxyz'[-2:9], '-'.join(split('a b c')[:i * 2])]", 2,
          R"(["b0c", "wxyz", "yz", ""] | ["b1c", "xyz", "yz", "a-b"])");
  }

  void ranges_contain_their_steps() {
    gives("lambda i: [uint8(i) in range(1, 3), i in range(3, -1, -2), i / 2 in range(9)]", 4,
          "[False, False, True] | [True, True, False] | [True, False, True] | [False, True, False]");
  }

  void text_is_formatted_as_python_does() {
    gives("lambda i: f'{i:03d} {i / 4:.2f} {[i, 1.0]} {{}} {i > 0} {i=}' 'é\\n'", 1,
          "\"000 0.00 [0, 1.0] {} False i=0é\\n\"");
    gives("lambda i: ['a' + str(i) == 'a1', 'b' in f'ab{i}', str(i) < '1']", 2,
          "[False, True, True] | [True, True, False]");
  }
};

HEADRACE_SUITE(LanguageTest);
#include "language_test.moc"
