#include <thread>

#include "tests/engine/advisor/study.h"
#include "tests/support/suite.h"

namespace headrace::testing {
namespace {

std::string sleeping_map(const std::string& input, int milliseconds, const std::string& result = "value") {
  return fmt::format(
      " slow: {{type: map, input: {}, num_parallel_calls: 1, fn: \"def f(value):\\n sleep({})\\n return "
      "{}\"}}\n",
      input, milliseconds, result);
}

}  // namespace

// The faults are waits, and far larger than any noise.
class AdviceTest : public QObject {
  Q_OBJECT

 private slots:
  void an_endless_pipeline_is_measured_for_a_moment() {
    const Study study(" a: {type: range, stop: 1000000}\n" + sleeping_map("a", 20) +
                      " r: {type: repeat, input: slow}");
    const Advice advice = study.advice();
    QVERIFY(advice.endless);
    QCOMPARE(advice.bottleneck, "slow");
    VERIFY_CONTAINS(advice.verdict, "slow limits this pipeline: it waits");
    VERIFY_CONTAINS(kinds_of(advice), "parallel_map");
    QVERIFY(advice.predicted_speedup(false) > 8);
  }

  void nodes_behind_a_slow_buffer_are_measured_too() {
    for (const char* buffer : {"type: shuffle, buffer_size: all", "type: batch, batch_size: 2000"}) {
      const Study study(
          fmt::format(
              " a: {{type: simulated, count: 100000, open_ms: 0, read_ms: 1}}\n b: {{input: a, {}}}\n",
              buffer) +
          sleeping_map("b", 30));
      const Advice advice = study.advice();
      QVERIFY(advice.seconds > 100);
      QCOMPARE(advice.bottleneck, std::string_view(buffer).ends_with("all") ? "slow" : "a");
    }
  }

  void a_slow_consumer_is_named_and_nothing_is_proposed() {
    const Advice advice =
        Study(" a: {type: range, stop: 1000}\n train: {type: consumer, input: a, step_ms: 50}").advice();
    QCOMPARE(advice.bottleneck, "train");
    QVERIFY(advice.fixes.empty());
    QCOMPARE(advice.predicted_speedup(true), 1.0);
  }

  void a_cache_goes_to_disk_when_memory_is_short() {
    const std::string nodes =
        " a: {type: simulated, count: 100, open_ms: 0, read_ms: 20, bytes: 100000}\n t: {type: consumer, "
        "input: a, epochs: 9}";
    QVERIFY(Study(nodes).advice().fixes.at(0).document.parameter("kept", "path") == nullptr);
    const Advice advice = Study(nodes, {.memory_budget = 4 << 20}).advice();
    QVERIFY(advice.fixes.at(0).document.parameter("kept", "path") != nullptr);
  }

  void a_sample_leaves_no_partial_disk_cache() {
    const Study study(
        " a: {type: simulated, count: 60, open_ms: 0, read_ms: 10}\n k: {type: cache, input: a, path: "
        "kept}\n s: {type: shuffle, input: k, buffer_size: all}");
    study.advice(0.1);
    QCOMPARE(study.digests(study.document).size(), 60U);
    QCOMPARE(kinds_of(study.advice(0.1)), "");  // it is full now, so storage is no longer read
  }

  void a_pipeline_beyond_its_budget_is_made_to_fit() {
    const Study study(
        " a: {type: range, stop: 200}\n m: {type: map, input: a, fn: 'lambda value: zeros([65536]) + "
        "float32(value)'}\n s: {type: shuffle, input: m, buffer_size: all}",
        {.memory_budget = 16 << 20});
    VERIFY_CONTAINS(error_of([&] { study.run(study.document); }), "does not fit");
    const Advice advice = study.advice();
    VERIFY_CONTAINS(advice.notes.back(), "the run fails");
    QCOMPARE(study.digests(advice.last_fix(false)->document).size(), 200U);
  }

  void a_fix_that_changes_the_elements_needs_asking_for() {
    const Study study(
        " a: {type: range, stop: 100000}\n"
        " m: {type: map, input: a, fn: \"def f(value):\\n spin(2)\\n return {'value': value, 'r': "
        "random_uniform()}\"}\n"
        " f: {type: filter, input: m, fn: 'lambda value: value % 10 == 0'}");
    const Advice advice = study.advice();
    QCOMPARE(advice.last_fix(false), nullptr);
    QCOMPARE(advice.last_fix(true)->kind, "filter_earlier");
    VERIFY_CONTAINS(to_json(advice, false), "\"keeps_elements\": false");
  }

  void fixes_keep_the_elements_of_the_file_without_its_overrides_data() {
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("value");
    const std::string start = " a: {type: range, stop: 6}\n t: {type: consumer, input: slow, epochs: 4}\n";
    const auto row = [](const char* name, const char* value, const std::string& nodes) {
      QTest::newRow(name) << QString::fromStdString(nodes) << name << value;
    };
    row("aug", "false",
        start + sleeping_map("a", 8, "value + random_int(0, 999) if aug else value") +
            "variables: {aug: true}");
    row("s.bypass", "true", start + " s: {type: shuffle, input: a, buffer_size: 4}\n" + sleeping_map("s", 8));
    row("z.cycle_length", "1",
        " i: {type: range, start: 2, stop: 6}\n s: {type: simulated, count: '${item.value}', open_ms: 30, "
        "read_ms: 1}\n"
        " z: {type: interleave, input: i, each: s, cycle_length: 2, num_parallel_calls: 1}");
  }
  void fixes_keep_the_elements_of_the_file_without_its_overrides() {
    QFETCH(QString, nodes);
    QFETCH(QString, name);
    QFETCH(QString, value);
    const Study saved(nodes.toStdString());
    const Advice advice =
        Study(nodes.toStdString(), {}, {.overrides = {{name.toStdString(), value.toStdString()}}}).advice();
    QVERIFY(advice.last_fix(false) != nullptr);
    QCOMPARE(saved.digests(advice.last_fix(false)->document), saved.digests(saved.document));
  }

  void everyday_overrides_leave_fixes_unmarked() {
    const Scratch data;
    data.write("a.txt", "1\n2\n3\n4\n");
    const Study study(" a: {type: text_lines, path: '${data}/a.txt'}\n" + sleeping_map("a", 20) +
                          " b: {type: batch, input: slow, batch_size: 2}\n t: {type: consumer, input: "
                          "b}\nvariables: {data: missing}",
                      {}, {.overrides = {{"data", data.path("")}, {"t.epochs", "9"}, {"b.batch_size", "4"}}});
    const Advice advice = study.advice();
    VERIFY_CONTAINS(kinds_of(advice), "cache");
    QVERIFY(advice.fixes.back().keeps_elements());
  }

  void a_run_that_fails_gives_its_error() {
    const Study study(
        " a: {type: range, stop: 9}\n m: {type: map, input: a, fn: 'lambda value: 1 // (value - 4)'}");
    VERIFY_CONTAINS(error_of([&] { study.advice(); }), "zero");
  }

  void empty_pipelines_get_no_advice() {
    for (const char* stage :
         {"type: take, count: 0", "type: filter, fn: 'lambda value: value < 0'", "type: repeat, count: 0"}) {
      const Advice advice = Study(fmt::format(" a: {{type: range, stop: 5}}\n b: {{input: a, {}}}\n c: "
                                              "{{type: batch, input: b, batch_size: 2}}",
                                              stage))
                                .advice();
      QVERIFY(advice.fixes.empty() && advice.seconds < 10);
      VERIFY_CONTAINS(advice.verdict, "gives no elements");
    }
  }

  void it_can_be_cancelled() {
    const Study study(" a: {type: simulated, read_ms: 3600000}");
    std::stop_source stop;
    const std::jthread stopper([&] {
      QTest::qSleep(50);
      stop.request_stop();
    });
    QVERIFY_THROWS_EXCEPTION(Cancelled, study.advice(3600, stop.get_token()));
  }
};

}  // namespace headrace::testing

HEADRACE_SUITE(headrace::testing::AdviceTest);
#include "advice_test.moc"
