#include <algorithm>
#include <csignal>
#include <sstream>
#include <thread>

#include "nodes/catalogue.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

// Each process that imports it adds its id to a file.
const std::string kModule =
    "import os, time\n"
    "with open('imports', 'a') as file: print(os.getpid(), file=file)\n"
    "def double(value): return value * 2\n"
    "def process(value): return os.getpid()\n"
    "def stuck(value):\n"
    "    if value > 0: open('stuck', 'w').close(); time.sleep(100)\n"
    "    return value\n";

class Project : public Scratch {
 public:
  Project() { write("mine.py", kModule); }

  CheckedPipeline check(const std::string& function, const std::string& more = {},
                        bool allowed = true) const {
    const std::string text = fmt::format(
        "headrace: 1\nnodes:\n a: {{type: range, stop: 50}}\n b: {{type: python_map, input: a, callable: "
        "'mine:{}'}}\n{}",
        function, more);
    return check_document(Document::parse(text, path("p.yaml")), builtin_catalogue(),
                          {.allow_python = allowed, .python = "/usr/bin/python3"});
  }

  std::vector<int> importers() const {
    std::istringstream text(read("imports"));
    return {std::istream_iterator<int>(text), {}};
  }

  bool has_processes() const {
    return std::ranges::any_of(importers(), [](int id) { return kill(id, 0) == 0; });
  }
};

std::string signature_of(const CheckedPipeline& pipeline, const std::string& id) {
  const SignaturePtr& signature = pipeline.find(id)->facts.signature;
  return signature ? to_string(*signature) : "";
}

}  // namespace

class LifetimeTest : public QObject {
  Q_OBJECT

 private slots:
  void nothing_is_imported_without_consent_even_where_it_was_given_before() {
    const Project project;
    QVERIFY(needs_python(project.check("double", "", false).problems.at(0)));
    QVERIFY(project.importers().empty());
    QVERIFY(project.check("double").runnable());
    QVERIFY(needs_python(project.check("double", "", false).problems.at(0)));
  }

  void an_edit_downstream_does_not_import_again_but_an_edit_of_the_module_does() {
    const Project project;
    QCOMPARE(signature_of(project.check("double"), "b"), "value: int64");
    QCOMPARE(signature_of(project.check("double", " c: {type: batch, input: b, batch_size: 2}"), "c"),
             "value: int64[?]");
    QCOMPARE(project.importers().size(), 1);
    QVERIFY(!project.has_processes());

    project.write("mine.py", kModule + "def double(value): return {'half': 0.5}\n");
    QCOMPARE(signature_of(project.check("double"), "b"), "half: float64");
    QCOMPARE(project.importers().size(), 2);
  }

  void workers_outlast_passes_that_are_cut_short_and_end_with_the_run() {
    const Project project;
    const Trial trial(
        " a: {type: range, stop: 1000000}\n"
        " b: {type: python_map, input: a, callable: 'mine:process', num_parallel_calls: 2}\n"
        " c: {type: take, input: b, count: 300}\n",
        {.run = {.epochs = 20, .threads = 2}, .folder = project.path()});
    QCOMPARE(trial.error, "");
    QCOMPARE(trial.elements.size(), 6000);
    QVERIFY(project.importers().size() <= 2);
    QVERIFY(!project.has_processes());
  }

  void stopping_does_not_wait_for_a_call() {
    const Project project;
    {
      Run run(project.check("stuck"), {});
      std::stop_source stop;
      const std::jthread stopper([&](const std::stop_token& over) {
        while (!over.stop_requested() && !std::filesystem::exists(project.path("stuck"))) QTest::qSleep(2);
        stop.request_stop();
      });
      QVERIFY(run.execute({}, stop.get_token()).status == RunOutcome::Status::Stopped);
    }
    QVERIFY(!project.has_processes());
  }

  void calls_are_on_the_timeline_and_cheap_ones_share_a_round_trip() {
    const Project project;
    const Trial trial(
        " a: {type: range, stop: 20000}\n b: {type: python_map, input: a, callable: 'mine:double'}\n",
        {.folder = project.path()});
    QCOMPARE(trial.numbers().back(), 39998);
    const auto all = trial.profile->statistics(0, trial.profile->seconds());
    const auto calls = std::ranges::find(all, SpanKind::Map, &SpanStatistics::kind);
    QVERIFY(calls != all.end());
    QCOMPARE(calls->node, 1);
    QVERIFY(calls->count > 1 && calls->count < 2000);
  }
};

HEADRACE_SUITE(LifetimeTest);
#include "lifetime_test.moc"
