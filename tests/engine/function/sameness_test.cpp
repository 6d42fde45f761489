#include "tests/engine/function/harness.h"
#include "tests/engine/function/program_writer.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

std::string listed(const std::vector<std::string>& elements) {
  std::string text;
  for (const std::string& element : elements) text += element + "\n";
  return text;
}

}  // namespace

class SamenessTest : public QObject {
  Q_OBJECT

 private slots:
  void random_programs_agree_in_every_mode() {
    const Chunk input = made_by(ProgramWriter::kInput, 13);
    const int programs = qEnvironmentVariableIsSet("HEADRACE_PROGRAMS")
                             ? qEnvironmentVariableIntValue("HEADRACE_PROGRAMS")
                             : 200;
    int values = 0;
    int failures = 0;
    for (int seed = 0; seed < programs; ++seed) {
      const std::string source = ProgramWriter(seed).program();
      std::vector<std::string> expected;
      const std::string refusal = error_of(
          [&] { expected = run_one_way(source, input, {.options = {.optimize = false}, .chunk_size = 1}); });
      QVERIFY2(refusal.empty(), (source + refusal).c_str());
      for (const Way& way : {Way{}, Way{.chunk_size = 5, .offers_destinations = true}, Way{.lists = true}}) {
        const std::vector<std::string> actual = run_one_way(source, input, way);
        QVERIFY2(actual == expected,
                 (source + listed(actual) + "but unoptimised:\n" + listed(expected)).c_str());
      }
      // Eager mode may also fail on a value that nothing uses.
      const std::vector<std::string> eager = run_one_way(source, input, {.options = {.eager = true}});
      for (size_t i = 0; i < eager.size(); ++i) {
        const bool failed = eager[i].find(": ") != std::string::npos;
        QVERIFY2(failed || eager[i] == expected[i],
                 (source + eager[i] + "\nbut unoptimised:\n" + expected[i]).c_str());
        QVERIFY2(expected[i].find("NOT") == std::string::npos, (source + expected[i]).c_str());
        ++(failed ? failures : values);
      }
    }
    QVERIFY(values > programs * 8);
    QVERIFY(failures > programs / 2);
  }

  void pixel_arithmetic_has_the_bits_of_a_cast_then_the_operation() {
    const std::string results = run_every_way("lambda x: [x / 255, x * 0.3, x - 0.1, (x + 0.7) / x]",
                                              made_by("lambda i: uint8(arange(259) + i)", 2));
    QVERIFY2(results.starts_with("[[0.0, 0.003921569, "), results.c_str());
  }

  // Sizes on either side of a block and of a tile, with each kind of broadcast.
  void broadcasting_agrees_with_a_loop() {
    for (const char* shapes :
         {"[700, 3], [3]", "[3, 1030], [3, 1]", "[5, 1, 70], [9, 1]", "[2, 5000], []", "[1, 9000], [2, 1]"}) {
      const std::string source =
          std::string("def f(i):\n  left, right = ") + shapes +
          "\n  a, b = random_int(0, 99, left), random_int(0, 99, right)\n  c = uint8(a) * 2 - b\n"
          "  def at(x, place):\n    index = []\n    for back in range(1, x.ndim + 1):\n"
          "      index = [place % c.shape[-back] % x.shape[-back]] + index\n      place //= c.shape[-back]\n"
          "    return x[(*index,)]\n"
          "  return all(reshape(c, [-1]) == map_fn(lambda p: at(a, p) * 2 - at(b, p), arange(c.size)))";
      COMPARE_TEXT(listed(run_one_way(source, counting(3))), "True\nTrue\nTrue\n");
    }
  }
};

HEADRACE_SUITE(SamenessTest);
#include "sameness_test.moc"
