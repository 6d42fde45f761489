#include <atomic>

#include "core/text.h"
#include "core/work.h"
#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

// What a program does besides giving the right values: effects, traces, rewrites and memory.
class ProgramTest : public QObject {
  Q_OBJECT

  static inline std::atomic<int> loads = 0;

  static Bytes load(std::string_view location) {
    ++loads;
    if (location == "missing") fail("missing cannot be read.");
    return Bytes("contents");
  }

  static Chunk with_deferred(std::initializer_list<const char*> locations) {
    std::vector<Tensor> files;
    for (const char* location : locations) {
      const Bytes path(location);
      path.owner()->loader = load;
      files.push_back(Tensor::scalar(BytesView::deferred(*path.owner(), path.view())));
    }
    Chunk chunk = counting(std::ssize(files));
    chunk.signature = make_signature({{"i", {DType::Int64, {}}}, {"file", {DType::Bytes, {}}}});
    chunk.columns.emplace_back(files);
    loads = 0;
    return chunk;
  }

  static std::string operations(const ExplainedRegion& region) {
    std::vector<std::string> names;
    for (const ExplainedNode& node : region.nodes) {
      names.push_back(node.operation);
      for (const ExplainedRegion& inner : node.regions) names.back() += "{" + operations(inner) + "}";
    }
    return join(names, " ");
  }

  static std::string optimized(const char* source) {
    return operations(explanation_of(source, made_by("lambda i: {'x': zeros(100), 'n': i}", 1)).optimized);
  }

  static int64_t peak_bytes_of(const char* source, const Chunk& input) {
    const auto program = Function(source, {}).program_for(input.signature);
    const auto ledger = std::make_shared<MemoryLedger>(1);
    const WorkScope scope({.memory = {ledger.get(), 0}});
    program->run(input, {});
    return ledger->peak_bytes(0);
  }

 private slots:
  void effects_run_once_for_each_element_that_reaches_them() {
    const char* source =
        "def f(i):\n  trace_print('traced', i)\n  count('all')\n  print('a', i)\n  y = 6 // (i - 1)\n"
        "  for k in range(i):\n    trace_print('body')\n    count('passes', y * 0 + 1)\n  print('b', [i, "
        "0.5], y)\n  return y";
    const auto effects = std::make_shared<RecordedEffects>();
    run_one_way(source, counting(3), {.options = {.effects = effects}});
    COMPARE_TEXT(join(effects->printed, "|"), "traced <int64>|body|a 0|b [0, 0.5] -6|a 1|a 2|b [2, 0.5] 6");
    QCOMPARE(effects->counters, (std::map<std::string, int64_t>{{"all", 3}, {"passes", 2}}));
  }

  void a_failing_row_does_not_repeat_the_others_effects() {
    const auto effects = std::make_shared<RecordedEffects>();
    run_one_way("def f(i):\n  count('before')\n  assert i % 10\n  count('after')\n  return i", counting(100),
                {.options = {.effects = effects}});
    QCOMPARE(effects->counters, (std::map<std::string, int64_t>{{"before", 100}, {"after", 90}}));
  }

  void map_fn_stops_at_its_first_failing_row() {
    const auto effects = std::make_shared<RecordedEffects>();
    run_one_way("def g(v):\n  print(v)\n  return 1 // v\nlambda i: map_fn(g, arange(3) - i)", counting(2),
                {.options = {.effects = effects}});
    COMPARE_TEXT(join(effects->printed, " "), "0 -1 0");
  }

  void eager_mode_reports_each_line() {
    const auto effects = std::make_shared<RecordedEffects>();
    run_one_way(
        "def f(i):\n  a, b = i + 1, 'x'\n  sleep(20)\n  while a < 2:\n    a += 1\n  return arange(50) * a",
        counting(1), {.options = {.eager = true, .effects = effects}});
    COMPARE_TEXT(join(effects->lines, "|"),
                 "2: a, b = (1, \"x\")|3: |4: condition = True|5: a = 2|4: condition = False|6: return [0, "
                 "2, 4, ..., 94, 96, 98]");
    QVERIFY(effects->line_seconds[1] >= 0.02);
  }

  void traces_once_for_each_signature_and_warns_of_many() {
    const auto effects = std::make_shared<RecordedEffects>();
    Function function("lambda x: x * 2", {.effects = effects});
    const auto sized = [](int64_t size) { return make_signature({{"x", {DType::Int32, {size}}}}); };
    QCOMPARE(function.program_for(sized(kUnknownSize)), function.program_for(sized(kUnknownSize)));
    QCOMPARE(function.traces(), 1);
    for (int64_t size = 1; size < 9; ++size) function.program_for(sized(size));
    QCOMPARE(function.programs().size(), 9U);
    QCOMPARE(effects->warnings.size(), 1U);
    VERIFY_CONTAINS(effects->warnings[0], "x changed from int32[3] to int32[4]");
  }

  void says_whether_it_waits_or_draws() {
    const auto program = [](const char* source) {
      return Function(source, {}).program_for(counting(1).signature);
    };
    QVERIFY(program("def f(i):\n  if i: sleep(1)\n  return i")->waits());
    QVERIFY(!program("def f(i):\n  spin(1)\n  return i")->waits());
    QVERIFY(program("lambda i: map_fn(lambda v: random_uniform(), [i])")->draws_random_numbers());
    QVERIFY(!program("def f(i):\n  random_uniform()\n  return i")->draws_random_numbers());
  }

  void deferred_files_are_read_once_and_only_if_used() {
    run_one_way("lambda i: i + 1", with_deferred({"a", "missing"}));
    QCOMPARE(loads, 0);
    COMPARE_TEXT(run_one_way("lambda file, i: {'n': len(file) + len(lower(file)) if i else 0}",
                             with_deferred({"missing", "a"}))[1],
                 "16");
    QCOMPARE(loads, 1);
    COMPARE_TEXT(
        join(run_one_way("lambda file: {'n': len(file)}", with_deferred({"a", "missing", "b"})), "|"),
        "8|1:20: missing cannot be read.|8");
    QCOMPARE(loads, 3);
  }

  void the_input_is_never_overwritten() {
    const Chunk input = made_by("lambda i: arange(4) + i", 1);
    run_one_way("def f(x):\n  x[0] = 9\n  return x * 2", input);
    COMPARE_TEXT(run_one_way("lambda x: x", input)[0], "[0, 1, 2, 3]");
  }

  void each_pass_rewrites() {
    COMPARE_TEXT(optimized("lambda x: x + sum(sqrt(arange(9)))"), "add");
    COMPARE_TEXT(optimized("lambda n: (n * 1 + 0) % 8"), "and");
    COMPARE_TEXT(optimized("lambda x: {'a': x * 0, 'b': x + 0.0, 'c': x / 3, 'd': x / 4}"),
                 "multiply add divide multiply");
    COMPARE_TEXT(optimized("lambda x: sum(x) + sum(x)"), "sum add");
    COMPARE_TEXT(optimized("lambda x: random_uniform() + random_uniform()"),
                 "random_uniform random_uniform add");
    COMPARE_TEXT(optimized("lambda x: tanh(x * 2 + 1) / (sum(x) + 1)"), "sum add fused");
    COMPARE_TEXT(optimized("lambda n: n * 3 if n > 0 else -n"), "fused");
    COMPARE_TEXT(optimized("lambda n: 3 // n if n > 0 else -n"), "less if{require floor_divide}{negate}");
    COMPARE_TEXT(optimized("lambda x, n: map_fn(lambda v: v * sum(x) + x[n], x)"), "sum map_fn{index fused}");
  }

  void explains_itself() {
    const Explanation explanation =
        explanation_of("def f(i):\n  unused = i - 1\n  return sum(zeros(1000) + i) * 2");
    COMPARE_TEXT(to_text(explanation.optimized),
                 "graph(i: int64):\n"
                 "  %0: float32[1000] = constant() [0.0, 0.0, 0.0, ..., 0.0, 0.0, 0.0]\n"
                 "  %1: float32 = cast(i) float32\n"
                 "  %2: float32[1000] = add(%0, %1)\n"
                 "  %3: float32 = sum(%2) axes=0:1\n"
                 "  %4: float32 = multiply(%3, 2.0)\n"
                 "  return %4\n");
    VERIFY_CONTAINS(operations(explanation.traced), "subtract fill");
    COMPARE_TEXT(explanation.rewrites.at(0).pass, "dead code");
    QCOMPARE(explanation.peak_temporary_bytes, 4004);
    const std::string dot = to_dot(explanation.optimized, "g", "a \"title\"");
    VERIFY_CONTAINS(std::string_view{dot}, "label=\"a \\\"title\\\"\";");
    VERIFY_CONTAINS(std::string_view{dot}, "g_0 -> g_2;");
  }

  void intermediates_do_not_grow_with_the_rows() {
    const char* of_row = "sum(row[:, None] * row[None, :])";  // 16 KiB for each row, 64 MiB for all
    QVERIFY(peak_bytes_of(fmt::format("lambda x: map_fn(lambda row: {}, x)", of_row).c_str(),
                          made_by("lambda i: ones([4096, 64])", 1)) < 1 << 20);
    QVERIFY(peak_bytes_of(fmt::format("lambda row: {}", of_row).c_str(),
                          made_by("lambda i: ones(64)", 4096)) < 1 << 20);
  }

  void assigning_in_a_loop_reuses_the_buffer() {
    const char* source =
        "def f(i):\n  x = zeros(1000000) + i\n  for k in range(200): x[k] = k\n  return sum(x)";
    QVERIFY(peak_bytes_of(source, counting(1)) < 5 << 20);
  }

  void lists_that_grew_from_one_stay_apart() {
    const char* source =
        "def f(i):\n  stem = concatenate([arange(5000 + i), [7]])\n  a = concatenate([stem, [1]])\n"
        "  b = concatenate([stem, [2]])\n  c = concatenate([a, [3]])\n  d = concatenate([a[:-1], [4]])\n  "
        "c[0] = 9\n"
        "  return [stem[-1], a[-1], b[-1], c[-2], c[-1], d[-1], c[0], a[0], len(c)]";
    COMPARE_TEXT(run_every_way(source, 2), "[7, 1, 2, 1, 3, 4, 9, 0, 5003] | [7, 1, 2, 1, 3, 4, 9, 0, 5004]");
    COMPARE_TEXT(
        run_every_way("def f(i):\n  out = []\n  for t in arange(9000 + i): out.append(t)\n  return sum(out)"),
        "40495500");
  }

  void side_by_side_steps_fail_as_they_would_in_order() {
    const char* source =
        "def f(i):\n  x = arange(200000) + i\n  a = sum(sqrt(x)[[0, 1, 200000][i % 3]:]) + x[i * 70000]\n"
        "  b = (x * 2)[x[5] * 30000] + sum(flip(x) // (i - 1))\n  return a + b";
    const std::string results = run_every_way(source, 4);
    QVERIFY2(!results.starts_with("DISAGREEMENT"), results.c_str());
    VERIFY_CONTAINS(
        std::string_view{results},
        "| 4:43: integer division by zero. Test the divisor with an if first. | 4:14: index 210000");
    VERIFY_CONTAINS(std::string_view{results}, "| 3:47: index 210000");
  }
};

HEADRACE_SUITE(ProgramTest);
#include "program_test.moc"
