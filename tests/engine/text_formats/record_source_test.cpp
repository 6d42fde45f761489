#include <QProcess>
#include <random>

#include "tests/engine/text_formats/reading.h"

using namespace headrace::testing;

namespace {

// Rows of about 200 bytes, with ids from `first`. Those whose id ends in 999 have no score.
std::string table(int64_t first, int64_t rows, bool as_json = false) {
  std::mt19937 random(first);
  std::string contents = as_json ? "" : "id,score,note\n";
  for (int64_t id = first; id < first + rows; ++id) {
    const std::string score = id % 1000 != 999 ? fmt::format("{}.5", random() % 1000) : as_json ? "null" : "";
    const std::string note(random() % 360, 'x');
    contents += as_json ? fmt::format("{{\"id\": {}, \"score\": {}, \"note\": \"{}\"}}\n", id, score, note)
                        : fmt::format("{},{},\"{}\ny\"\n", id, score, note);
  }
  return contents;
}

Numbers ids_with_scores(int64_t end) {
  Numbers ids;
  for (int64_t id = 0; id < end; ++id) {
    if (id % 1000 != 999) ids.push_back(id);
  }
  return ids;
}

}  // namespace

class RecordSourceTest : public QObject {
  Q_OBJECT

 private slots:
  void threads_and_budgets_never_change_a_result() {
    for (const std::string type : {"csv", "jsonl", "text_lines"}) {
      const Scratch scratch;
      for (int file = 0; file < 3; ++file)
        scratch.write(fmt::format("{}.txt", file), table(file * 6000, 6000, type == "jsonl"));
      const std::string nodes = "  s: {type: " + type + ", path: '*.txt', on_error: skip}\n";
      const Trial plain(nodes, {.optimize = false, .folder = scratch.path()});
      QCOMPARE(plain.node("s").parallelism, 1);
      if (type != "text_lines") QVERIFY(plain.numbers("id") == ids_with_scores(18'000));
      const std::vector<std::string> digests = plain.digests();
      for (const auto& [threads, budget] : {std::pair{1, 0}, {2, 0}, {7, 0}, {4, 1024}}) {
        const Trial trial(nodes,
                          {.run = {.threads = threads, .memory_budget = budget}, .folder = scratch.path()});
        QVERIFY(trial.digests() == digests);
        QCOMPARE(trial.node("s").skipped, type == "text_lines" ? 0 : 18);
        // Under a budget with no room for several blocks, it starts no parsers.
        QVERIFY(budget > 0 ? trial.node("s").parallelism == 1 : trial.node("s").parallelism >= threads);
      }
    }
  }

  void a_small_file_starts_no_thread() {
    const Scratch scratch;
    scratch.write("a.csv", table(0, 900));
    QCOMPARE(Trial("  s: {type: csv, path: a.csv}\n", {.run = {.threads = 4}, .folder = scratch.path()})
                 .node("s")
                 .parallelism,
             1);
  }

  void an_error_waits_for_its_turn() {
    const Scratch scratch;
    scratch.write("a.csv", table(0, 15'000) + "x\n" + table(0, 15'000));
    const std::string source = "  s: {type: csv, path: a.csv, columns: [id], types: int64}\n";
    const TrialOptions options{.run = {.threads = 4}, .folder = scratch.path()};
    const Trial all(source, options);
    QCOMPARE(all.elements.size(), 15'000);
    VERIFY_CONTAINS(all.error, "a.csv line 30002: ");
    COMPARE_TEXT(Trial(source + "  t: {type: take, input: s, count: 15000}\n", options).error, "");
  }

  void a_damaged_file_fails_after_its_good_records() {
    const Scratch scratch;
    QCOMPARE(QProcess::execute("gzip", {QString::fromStdString(scratch.write("1.csv", table(0, 900)))}), 0);
    const std::string packed = scratch.read("1.csv.gz");
    scratch.write("1.csv.gz", packed.substr(0, packed.size() / 2));
    scratch.write("2.csv", "id,score,note\n-1,0,\n");
    const Trial trial("  s: {type: csv, path: '*.csv*', on_error: skip}\n", {.folder = scratch.path()});
    const Numbers ids = trial.numbers("id");
    QVERIFY(ids.size() > 300 && ids.size() < 600);
    Numbers expected = ids_with_scores(std::ssize(ids) - 1);
    expected.push_back(-1);
    QVERIFY(ids == expected);
    QCOMPARE(trial.node("s").skipped, 1);
    VERIFY_CONTAINS(Trial("  s: {type: csv, path: '*.csv*'}\n", {.folder = scratch.path()}).error,
                    "1.csv.gz is damaged");
  }

  void resumes_without_reading_what_came_before() {
    for (const std::string rest : {"defaults: 0", "on_error: skip"}) {
      const Scratch scratch;
      std::string second = table(5000, 20'000);
      scratch.write("1.csv", table(0, 5000));
      scratch.write("2.csv", second);
      const std::string nodes =
          "  s: {type: csv, path: '*.csv', columns: [id, score], types: float64, " + rest + "}\n";
      const auto run = [&](std::optional<int64_t> limit, const headrace::Progress& from) {
        return Trial(nodes,
                     {.run = {.limit = limit, .threads = 3, .resume = from}, .folder = scratch.path()});
      };
      const Numbers all = run({}, {}).numbers("id");
      const Trial stopped = run(22'000, {});
      // Reading any of this would lose count.
      scratch.write("1.csv", table(0, 1));
      scratch.write("2.csv", second.replace(200'000, 2'000'000, 2'000'000, '\n'));
      QVERIFY(run({}, stopped.progress).numbers("id") == Numbers(all.begin() + 22'000, all.end()));
    }
  }

  void reads_an_interleaves_items() {
    const Scratch scratch;
    scratch.write("a", "x\n1\n2\n");
    scratch.write("b", "x\n3\n");
    scratch.write("c", "x\n4.5\n");
    const auto read = [&](const char* more) {
      return Trial(fmt::format("  names: {{type: values, fields: {{path: [a, gone, b, c]}}}}\n"
                               "  s: {{type: csv, path: '${{item.path}}', {}}}\n"
                               "  all: {{type: interleave, input: names, each: s}}\n",
                               more),
                   {.folder = scratch.path()});
    };
    VERIFY_CONTAINS(read("").error, "gone");
    const Trial inferred = read("on_error: skip");
    COMPARE_TEXT(shown_rows(inferred), "x=1 | x=3 | x=4.5 | x=2");
    QCOMPARE(inferred.node("s").skipped, 1);
    COMPARE_TEXT(to_string(*inferred.elements.front().signature), "x: float32");
    COMPARE_TEXT(inferred.log, "");
    COMPARE_TEXT(read("on_error: skip, types: float32").log, "");
  }

  void memory_does_not_follow_the_files_size() {
    const Scratch scratch;
    scratch.write("a.csv", table(0, 150'000));  // about 30 MB
    const Trial trial(
        "  s: {type: csv, path: a.csv, defaults: 0}\n"
        "  b: {type: batch, input: s, batch_size: 100}\n"
        "  m: {type: map, input: b, fn: 'lambda id, **rest: {\"n\": len(id)}', num_parallel_calls: 1}\n",
        {.run = {.threads = 2}, .folder = scratch.path()});
    QCOMPARE(trial.node("s").elements, 150'000);
    QVERIFY(trial.node("s").peak_bytes < 6 << 20);
  }
};

HEADRACE_SUITE(RecordSourceTest);
#include "record_source_test.moc"
