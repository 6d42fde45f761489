#include <algorithm>
#include <sstream>

#include "function/reference.h"
#include "io/file.h"
#include "tests/engine/function/harness.h"

using namespace headrace;
using namespace headrace::testing;

class StdlibTest : public QObject {
  Q_OBJECT

 private slots:
  void a_def_gives_its_signature_and_help() {
    const std::vector<BuiltinEntry> entries = builtin_reference();
    const auto roll = std::ranges::find(entries, "roll", &BuiltinEntry::name);
    QVERIFY(roll != entries.end());
    COMPARE_TEXT(roll->parameters, "x, shift, axis=None");
    VERIFY_CONTAINS(roll->help, "the end come back at the start.");
    for (const BuiltinEntry& entry : entries)
      QVERIFY2(!entry.help.empty() && !entry.name.starts_with('_'), entry.name.c_str());
  }

  void every_builtin_gives_the_same_traced_and_eager() {
    const Bytes file = read_file(HEADRACE_SOURCE_DIR "/tests/support/kernel_cases/builtins.txt");
    std::istringstream lines{std::string(file.view())};
    Chunk input;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("lambda")) input = made_by(line, 3);
      if (!line.starts_with("cuda")) continue;
      const std::string result = run_every_way("lambda n, x, image: {'y': " + line.substr(13) + "}", input);
      QVERIFY2(result.find(" | ") != std::string::npos && result.find(':') == std::string::npos,
               fmt::format("{} gave {}", line, result).c_str());
    }
    QCOMPARE(input.size, 3);
  }

  void errors_name_the_users_call() {
    const auto error = [](const std::string& call) { return run_every_way("def f(i):\n  return " + call); };
    COMPARE_TEXT(error("std([i], 3)"), "2:10: std: axis 3 is out of range for a tensor with 1 axis.");
    COMPARE_TEXT(error("all([i], keepdims=1)"),
                 "2:10: all: keepdims must be True or False, not the number 1.");
    COMPARE_TEXT(error("eye(2, -1)"), "2:10: eye: m must be 0 or more, not the number -1.");
    COMPARE_TEXT(error("round(i, -1)"),
                 "2:10: round: x must be floats when decimals are negative, not int64.");
    COMPARE_TEXT(error("relu()"), "2:10: relu(x) needs a value for x.");
    VERIFY_CONTAINS(error("mixup([i], [i])"), "2:10: mixup: y is int64[1], but labels are mixed as floats.");
    VERIFY_CONTAINS(error("pad([1], [i - 1, 0], 'edge')"), "2:10: cannot pad by -1.");
  }

  void the_library_and_the_user_see_none_of_each_others_names() {
    COMPARE_TEXT(run_every_way("def maximum(a, b): return 7\nlambda i: relu(i - 1)"), "0");
    COMPARE_TEXT(run_every_way("lambda i: mean(float32([i, 1]))", counting(1),
                               {{"_tensor", {int64_t{1}}}, {"float64", {}}}),
                 "0.5");
    COMPARE_TEXT(run_every_way("lambda i: mixup([1.0], [1.0])[0] > 0", counting(1), {{"inf", {int64_t{0}}}}),
                 "[True]");
    VERIFY_CONTAINS(run_every_way("lambda i: _tensor(i)"), "_tensor is not defined");
    VERIFY_CONTAINS(run_every_way("lambda i: i._tensor()"), "has no method _tensor");
  }

  void eager_shows_only_the_users_lines() {
    const auto effects = std::make_shared<RecordedEffects>();
    run_one_way("def f(i):\n  y = mean([i, 3])\n  return y", counting(1),
                {.options = {.eager = true, .effects = effects}});
    QCOMPARE(effects->lines, (std::vector<std::string>{"2: y = 1.5", "3: return 1.5"}));
  }

  void a_defs_loops_are_unrolled_inside_the_users() {
    COMPARE_TEXT(
        run_every_way("def f(i):\n  for k in range(128): i = i + int64(mean([[1, 1], [1, 1]]))\n  return i"),
        "128");
  }

  void a_def_draws_under_its_own_name() {
    COMPARE_TEXT(run_every_way("def f(i):\n  mixup([1.0], [1.0])\n  return i + random_beta(2, 2)"),
                 run_every_way("lambda i: i + random_beta(2, 2)"));
  }
};

HEADRACE_SUITE(StdlibTest);
#include "stdlib_test.moc"
