#include <fmt/format.h>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

class BudgetTest : public QObject {
  Q_OBJECT

  static constexpr int64_t kMebibyte = 1 << 20;

  Scratch folder_;

  Trial run(const std::string& nodes, int64_t budget, int threads = 2) const {
    return Trial(nodes, {.run = {.threads = threads, .memory_budget = budget}, .folder = folder_.path()});
  }

  // Keeps a trial from holding on to the elements themselves.
  static std::string lengths_of(const char* input) {
    return fmt::format("\n z: {{type: map, input: {}, fn: 'lambda line: {{\"value\": len(line)}}'}}", input);
  }

 private slots:
  void initTestCase() {
    std::string lines;
    for (int line = 0; line < 40'000; ++line) lines += std::string(1000 + line % 7, 'x') + '\n';
    folder_.write("lines.txt", lines);
  }

  void a_map_starts_only_the_calls_that_fit() {
    for (const char* size : {"2000000", "2000000 + value"}) {
      const Trial trial =
          run(fmt::format(" a: {{type: range, stop: 48}}\n b: {{type: map, input: a, fn: 'lambda value: "
                          "int64(sum(full([{}], float32(value))[::-1]) > 0)'}}",
                          size),
              64 * kMebibyte, 16);
      QCOMPARE(trial.elements.size(), 48U);
      QVERIFY2(trial.report.counted_peak_bytes <= 64 * kMebibyte, size);
    }
  }

  void a_shuffle_lets_go_of_what_it_has_drawn_as_the_budget_needs() {
    const std::string nodes =
        " a: {type: text_lines, path: lines.txt}\n b: {type: shuffle, input: a, buffer_size: 10000}\n"
        " c: {type: prefetch, input: b, buffer_size: 500}" +
        lengths_of("c");
    const Trial tight = run(nodes, 18 * kMebibyte);
    QCOMPARE(tight.error, "");
    QVERIFY(tight.node("b").peak_bytes < 16 * kMebibyte);
    QVERIFY(tight.node("c").peak_bytes < 2 * kMebibyte);
    QCOMPARE(tight.numbers(), run(nodes, 1024 * kMebibyte).numbers());
  }

  void a_whole_shuffle_of_a_cache_holds_no_second_copy() {
    const std::string source = " a: {type: text_lines, path: lines.txt}\n";
    const Trial cached =
        run(source + " k: {type: cache, input: a}\n b: {type: shuffle, input: k, buffer_size: all}" +
                lengths_of("b"),
            60 * kMebibyte);
    QCOMPARE(cached.error, "");
    QVERIFY(cached.node("b").peak_bytes < 4 * kMebibyte);
    QCOMPARE(cached.node("k").elements, 40'000);
    QCOMPARE(
        cached.numbers(),
        run(source + " b: {type: shuffle, input: a, buffer_size: all}" + lengths_of("b"), 1024 * kMebibyte)
            .numbers());
  }

  void a_vocabulary_is_counted() {
    std::string words = "[\"w\"";
    for (int word = 0; word < 20'000; ++word) words += fmt::format(", \"w{}\"", word);
    folder_.write("words.json", words + ']');
    const Trial trial =
        run(" a: {type: values, fields: {value: [w7]}}\n b: {type: map, input: a, fn: 'lambda value: "
            "lookup(value, words)'}\nvariables: {words: {file: words.json}}",
            1024 * kMebibyte);
    QCOMPARE(trial.numbers(), Numbers{8});
    QVERIFY(trial.node("b").peak_bytes > 20'000 * 150);
  }
};

HEADRACE_SUITE(BudgetTest);
#include "budget_test.moc"
