#include <atomic>

#include "core/work.h"
#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

class ErrorsTest : public QObject {
  Q_OBJECT

  static void refuses(const std::string& source, const std::string& expected) {
    const std::string actual = run_every_way(source, 1);
    QVERIFY2(actual.find(expected) != std::string::npos && !actual.starts_with("DISAGREEMENT"),
             (source.substr(0, 200) + "\ngave " + actual).c_str());
  }

  static std::string repeated(const std::string& text, int times) {
    std::string result;
    for (int i = 0; i < times; ++i) result += text;
    return result;
  }

  static std::vector<Problem> warnings_of(const char* source) {
    return Function(source, {})
        .program_for(made_by("lambda i: {'image': [i, i], 'label': i}", 1).signature)
        ->warnings();
  }

  struct CancelsAfter : WorkControl {
    bool cancelled() const override { return --checks < 0; }
    void wait_for(std::chrono::nanoseconds /*duration*/) override {}
    mutable std::atomic<int> checks = 1000;
  };

 private slots:
  void syntax_errors_have_a_place() {
    refuses("", "1:1: a function is a lambda");
    refuses("x + 1", "1:1: a function is a lambda");
    refuses("lambda x: (x +\n  1", "1:11: this ( is never closed.");
    refuses("lambda x: x +", "1:14: expected a value, but found the end of the line.");
    refuses("def f(x)\n  return x", "1:9: expected \":\"");
    refuses("def f(x):\n    x = 1\n  return x", "3:3: this line's indentation");
    refuses("def f(x):\n  break", "2:3: break is outside any loop.");
    refuses("import torch\nlambda x: x", "1:1: a function can import only numpy");
    refuses("lambda x: 'é' + ${size}", "1:17: write a variable's bare name");
    refuses("lambda x: 99999999999999999999", "1:11: 99999999999999999999 does not fit");
    refuses("lambda x: f'{x + }'", "expected a value");
    refuses("lambda x: f'{x:99999999}'", "does not suit");
  }

  void unknown_names_suggest_the_nearest() {
    refuses("def f(x):\n  return maximun(x, 0)", "2:10: maximun is not defined. Did you mean maximum?");
    refuses("lambda x: sum([x], axes=0)", "1:11: sum has no parameter axes. Did you mean axis?");
    refuses("lambda x: {'label': x}['lable']", "Did you mean label?");
    refuses("lambda x: x.shap", "Did you mean shape?");
    refuses("lambda x: tf.sqrt(x)", "there is no tf here");
    VERIFY_CONTAINS(run_every_way("lambda a, lable: a", made_by("lambda i: {'a': i, 'label': i}", 1)),
                    "1:11: the input has no field lable");
  }

  void type_errors_name_the_shapes() {
    refuses("lambda x: [x, x, x] - [1, 2]", "1:21: shapes [3] and [2] do not fit");
    refuses("lambda x: arange(x + 3) - [1, 2]", "1:25: shapes [3] and [2] do not fit");
    refuses("lambda x: ones([2, 3]) @ ones([2, 3])", "1:24: cannot multiply float32[2,3] @ float32[2,3]");
    refuses("lambda x: reshape(arange(7), [2, -1])",
            "cannot reshape int64[7], which has 7 values, to [2,?].");
    refuses("lambda x: 1 if [x, x] > x else 0", "a condition must be one value, but this is bool[2]");
    refuses("lambda x: uint8(x) + 256", "1:20: 256 does not fit in uint8");
    refuses("lambda x: x + 'a'", "cannot combine bytes with int64");
    refuses("lambda x: (x, x)", "Return a dict");
    refuses("def f(x):\n  x += 1", "the function returns nothing");
  }

  void paths_that_disagree_are_errors_only_when_read() {
    refuses("def f(x):\n  y = [x] if x else x\n  return y",
            "2:11: this has no single type: it is a list of 1 item on one path and int64 on another");
    refuses("def f(x):\n  if x:\n    return {'a': x}\n  return {'b': x}",
            "the fields a on one path and b on another");
    refuses("def f(x):\n  if x:\n    return x", "None on one path and int64 on another");
    refuses("def f(x):\n  if x:\n    y = 1\n  return y", "4:10: y has no single value because of line 2");
    refuses("def f(x):\n  for k in range(x):\n    y = k\n  return y", "the loop may run no pass");
    refuses("def f(x):\n  while x > 0:\n    x = x[None]\n  return x", "the ranks must be equal");
    COMPARE_TEXT(
        run_every_way("def f(x):\n  t = x\n  for k in range(x):\n    t = [k, k]\n    x += t[0]\n  return x",
                      4),
        "0 | 1 | 3 | 6");
  }

  void a_nested_function_cannot_change_its_surroundings() {
    refuses("def f(x):\n  seen = []\n  def note(v): seen.append(v)\n  note(x)\n  return seen",
            "3:16: seen belongs outside this function");
  }

  void what_is_not_executed_cannot_fail() {
    COMPARE_TEXT(run_every_way("lambda x: 1 // 0 + [1][4] if x else 7", 2),
                 "7 | 1:13: integer division by zero. Test the divisor with an if first.");
    const char* unused = "def f(x):\n  gather([x], [5])\n  return x";
    COMPARE_TEXT(run_one_way(unused, counting(1), {.options = {.optimize = false}})[0], "0");
    VERIFY_CONTAINS(run_one_way(unused, counting(1), {.options = {.eager = true}})[0],
                    "2:3: index 5 is out of range");
    const char* unused_in_loop =
        "def f(x):\n  y = 0\n  while x < 3:\n    y += 1 // x\n    x += 1\n  return x";
    COMPARE_TEXT(run_one_way(unused_in_loop, counting(1))[0], "3");
  }

  void limits_are_refused_by_name() {
    refuses("lambda x: " + repeated("(", 5000) + "x" + repeated(")", 5000), "nests more than 200 deep");
    refuses("lambda x: x" + repeated(" + x", 5000), "nests more than 200 deep");
    refuses("lambda x: " + repeated("-", 5000) + "x", "nests more than 200 deep");
    refuses("lambda x: x" + repeated(" and x", 5000), "nests more than 200 deep");
    refuses("def f(x):\n" + repeated("  if x == 1: return 1\n", 5000) + "  return 0",
            "nest more than 1000 deep");
    refuses("def f(x):\n  return 1 if x < 1 else f(x - 1)", "calls of f nest more than 64 deep");
    refuses("lambda x: [0] * 1000000000000", "holds more than");
    refuses("def f(x):\n  a = [x]\n  for k in range(100): a = [a, a]\n  return a", "holds more than");
    refuses("def f(x):\n  a = 'a'\n  for k in range(100): a += a\n  return a", "would be longer than");
    refuses("lambda x: zeros([100000, 100000, 100000])", "too large");
    refuses("lambda x: zeros([x + 100000, 100000, 100000])", "too large");
    refuses("lambda x: zeros([1] * 9)", "too many axes");
    refuses(repeated(" ", 2 << 20), "longer than 1");
  }

  void runaway_inlining_is_refused() {
    const char* source = "def g(x, n): return x if n == 0 else g(g(x + 1, n - 1), n - 1)\nlambda x: g(x, 40)";
    VERIFY_CONTAINS(error_of([&] { signature_of(source); }), "Work on whole tensors instead");
  }

  void long_loops_are_not_written_out() {
    const char* source =
        "def f(x):\n  for a in range(100):\n    for b in range(100):\n      for c in range(1000000): x += "
        "c\n  return x";
    QVERIFY(to_text(explanation_of(source).optimized).size() < 100'000);
  }

  void an_endless_loop_stops_when_cancelled() {
    for (const bool eager : {false, true}) {
      const Chunk input = counting(3);
      const auto program =
          Function("def f(x):\n  while x >= 0:\n    x = x % 5 + 1\n  return x", {.eager = eager})
              .program_for(input.signature);
      CancelsAfter control;
      const WorkScope scope({.control = &control});
      QVERIFY_THROWS_EXCEPTION(Cancelled, program->run(input, {}));
    }
  }

  void overwriting_an_unrelated_field_is_warned_of() {
    const std::vector<Problem> warnings =
        warnings_of("def f(image, label):\n  print(image)\n  return label + 1");
    QCOMPARE(warnings.size(), 1U);
    VERIFY_CONTAINS(warnings[0].message, "overwrites image");
    QCOMPARE(warnings[0].in_parameter.line, 3);
    QVERIFY(warnings_of("lambda image, label: 1 if image[0] else label").empty());
    QVERIFY(warnings_of("lambda image: len(image)").empty());
    QVERIFY(warnings_of("lambda image, label: {'image': label}").empty());
  }
};

HEADRACE_SUITE(ErrorsTest);
#include "errors_test.moc"
