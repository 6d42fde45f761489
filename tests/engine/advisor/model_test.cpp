#include "advisor/diagnosis.h"
#include "advisor/memory_estimate.h"
#include "model/timing.h"
#include "nodes/catalogue.h"
#include "tests/engine/advisor/study.h"
#include "tests/support/suite.h"

namespace headrace::testing {
namespace {

using namespace advisor;

const NodeDescriptor* type(std::string_view name) { return builtin_catalogue().find(name); }

const Stage kStorage{.id = "source",
                     .descriptor = type("simulated"),
                     .opening = {.wait = 0.030},
                     .each = {.wait = 0.015},
                     .size = 3};
const Stage kSlowMap{.id = "slow", .descriptor = type("map"), .each = {.wait = 0.030}};
const Stage kPrefetch{.descriptor = type("prefetch"), .size = kAuto};
const Stage kCache{.descriptor = type("cache")};

Stage with_calls(Stage stage, int calls) {
  stage.calls = calls;
  return stage;
}

CostGraph chain(std::vector<Stage> stages, double step_ms = 10, double epochs = 2, int cores = 2) {
  const int last = static_cast<int>(stages.size()) - 1;
  for (int place = 1; place <= last; ++place) {
    if (stages[place].role() != NodeRole::Source) stages[place].inputs = {place - 1};
  }
  return {.stages = std::move(stages),
          .output = last,
          .consumer = "train",
          .step_seconds = step_ms / 1000,
          .epochs = epochs,
          .cores = cores,
          .memory_budget = 1e9};
}

CostGraph two_files(int calls) {
  return chain({kStorage,
                {.descriptor = type("simulated"), .size = 2},
                {.descriptor = type("interleave"), .branch = 0, .size = 2, .calls = calls}});
}

CostGraph computing(int cores, double step_ms) {
  return chain({{.descriptor = type("simulated"), .size = 1000},
                {.id = "heavy", .descriptor = type("map"), .each = {.cpu = 0.010}, .calls = kAuto}},
               step_ms, 1, cores);
}

int milliseconds(const CostGraph& graph) {
  return static_cast<int>(std::lround(predict_timing(graph).seconds * 1000));
}

}  // namespace

class ModelTest : public QObject {
  Q_OBJECT

 private slots:
  void times_are_those_worked_out_on_paper() {
    QCOMPARE(milliseconds(chain({kStorage})), 210);
    QCOMPARE(milliseconds(chain({kStorage, kPrefetch})), 170);
    QCOMPARE(milliseconds(two_files(1)), 420);
    QCOMPARE(milliseconds(two_files(kAuto)), 210);
    QCOMPARE(milliseconds(chain({kStorage, kSlowMap})), 390);
    QCOMPARE(milliseconds(chain({kStorage, with_calls(kSlowMap, kAuto)})), 230);
    QCOMPARE(milliseconds(chain({kStorage, kSlowMap, kCache}, 10, 5)), 315);
    QCOMPARE(milliseconds(chain({kStorage, {.descriptor = type("batch"), .size = 2}, kPrefetch}, 10, 1)), 85);
    QCOMPARE(milliseconds(chain({kStorage, {.descriptor = type("shuffle"), .size = 3}, kPrefetch}, 10, 1)),
             105);
    QCOMPARE(
        milliseconds(chain({kStorage, kCache, {.descriptor = type("repeat"), .size = 3}, kPrefetch}, 10, 1)),
        145);
  }

  void a_cache_that_is_never_read_to_its_end_saves_nothing() {
    QCOMPARE(milliseconds(chain({kStorage, kCache, {.descriptor = type("take"), .size = 2}})), 160);
    Stage storage = kStorage;
    storage.size = 30;
    const Stage take{.descriptor = type("take"), .size = 5};
    const Stage few{.descriptor = type("shuffle"), .size = 10};
    const Stage all{.descriptor = type("shuffle"), .size = kForEver};
    QCOMPARE(milliseconds(chain({storage, kCache, few, take})), milliseconds(chain({storage, few, take})));
    QCOMPARE(milliseconds(chain({storage, kCache, all, take})), 580);
  }

  void computing_is_shared_among_the_cores() {
    QVERIFY(std::abs(milliseconds(computing(2, 0)) - 5000) < 20);
    QVERIFY(std::abs(milliseconds(computing(8, 0)) - 1250) < 20);
  }

  void it_says_how_many_cores_keep_up() {
    const Diagnosis starved = diagnose(computing(2, 1.5));
    QCOMPARE(starved.bottleneck, "heavy");
    QCOMPARE(starved.cores_to_keep_up, 7);
    QCOMPARE(diagnose(computing(6, 1.5)).bottleneck, "heavy");
    const Diagnosis fed = diagnose(computing(7, 1.5));
    QCOMPARE(fed.bottleneck, "train");
    QVERIFY(!fed.cores_to_keep_up);
  }

  void estimates_are_near_a_runs_peaks_data() {
    QTest::addColumn<QString>("stage");
    QTest::newRow("shuffle") << "type: shuffle, buffer_size: 100";
    QTest::newRow("cache") << "type: cache";
    QTest::newRow("batch") << "type: batch, batch_size: 100";
  }
  void estimates_are_near_a_runs_peaks() {
    QFETCH(QString, stage);
    // Only a sample can tell the size of these elements.
    const Study study(
        " a: {type: range, stop: 400}\n b: {type: map, input: a, num_parallel_calls: 1, fn: 'lambda value: "
        "zeros([65536 + value // 400])'}\n c: {input: b, " +
        stage.toStdString() + "}\n");
    const MemoryEstimate estimate = estimate_memory(study.checked(study.document));
    const Report report = study.run(study.document);
    QCOMPARE(estimate.nodes[1].element_bytes, 262144);
    const double ratio =
        static_cast<double>(estimate.nodes[2].peak_bytes) / static_cast<double>(report.nodes[2].peak_bytes);
    QVERIFY2(ratio > 0.75 && ratio < 1.25, qPrintable(QString::number(ratio)));
  }

  void a_shuffle_of_small_elements_keeps_their_chunks_alive() {
    for (const int count : {4000, 12000, 40000}) {
      const Study study(fmt::format(
          " a: {{type: range, stop: {}}}\n b: {{type: map, input: a, num_parallel_calls: 1, fn: 'lambda "
          "value: zeros([1024]) + float32(value)'}}\n c: {{type: shuffle, input: b, buffer_size: 4000}}",
          count));
      const double ratio = static_cast<double>(estimate_memory(study.checked(study.document)).peak_bytes) /
                           static_cast<double>(study.run(study.document).counted_peak_bytes);
      QVERIFY2(ratio > 0.75 && ratio < 1.25, qPrintable(QString::number(ratio)));
    }
  }

  void an_estimate_is_quick_and_quiet_whatever_the_pipeline() {
    std::string printed;
    const Study study(
        " a: {type: simulated, count: 1000000, open_ms: 0, read_ms: 0, bytes: 1048576}\n"
        " b: {type: map, input: a, fn: \"def f(value):\\n print(value)\\n sleep(3600000)\\n return value\"}\n"
        " c: {type: cache, input: b}",
        {}, {.log = [&](std::string_view line) { printed += line; }});
    const MemoryEstimate estimate =
        estimate_memory(study.checked(study.document), {.memory_budget = 1 << 30});
    QCOMPARE(estimate.nodes[2].peak_bytes >> 30, 976);
    QVERIFY(!estimate.fits);
    QCOMPARE(printed, "");
  }
};

}  // namespace headrace::testing

HEADRACE_SUITE(headrace::testing::ModelTest);
#include "model_test.moc"
