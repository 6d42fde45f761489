#include <sched.h>
#include <sys/resource.h>

#include <QDir>
#include <QScopeGuard>

#include "core/data/digest.h"
#include "nodes/catalogue.h"
#include "runtime/scheduling/control.h"
#include "tests/engine/nodes/random_pipeline.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

constexpr unsigned kRunsOfEachPipeline = 4;

// Some pipelines read their numbers from several files, and keep them on disk.
std::string nodes_for(unsigned seed, const Scratch& scratch) {
  std::string nodes = RandomPipeline(seed).nodes;
  if (seed % 3 != 0) return nodes;
  for (int file = 0; file < 4; ++file)
    scratch.write(fmt::format("{}.csv", file), fmt::format("value\n{}\n7\n{}\n", seed % 100, file * 30));
  nodes.replace(0, nodes.find('\n'),
                " names: {type: list_files, pattern: '*.csv'}\n rows: {type: csv, path: '${item.path}'}\n"
                " woven: {type: interleave, input: names, each: rows}\n n0: {type: cache, input: woven, "
                "path: kept, accept: [frozen-randomness]}");
  return nodes;
}

// Whatever its threads, budget and moment of stopping, a run gives a first part of the plain run's elements.
void stress(unsigned first_seed, unsigned share_in_ten) {
  const unsigned runs =
      std::max(400, qEnvironmentVariableIntValue("HEADRACE_STRESS_RUNS")) * share_in_ten / 10;
  for (unsigned seed = first_seed; seed < first_seed + runs / kRunsOfEachPipeline; ++seed) {
    const Scratch scratch;
    const std::string nodes = nodes_for(seed, scratch);
    const Trial plain(nodes,
                      {.run = {.epochs = 2, .threads = 1}, .optimize = false, .folder = scratch.path()});
    const std::vector<std::string> wanted = plain.digests();
    std::filesystem::remove_all(scratch.path("kept"));
    const Document document = Document::parse("headrace: 1\nnodes:\n" + nodes, scratch.path("p.yaml"));

    std::mt19937 random(seed);
    for (unsigned turn = 0; turn < kRunsOfEachPipeline; ++turn) {
      const RunOptions options{.epochs = 2,
                               .threads = 1 + static_cast<int>(random() % 8),
                               .memory_budget = random() % 2 == 0 ? 0 : int64_t{1} << (6 + random() % 16),
                               .detail = {.flow = random() % 2 == 0}};
      const size_t refused_at = random() % 4 == 0 ? random() % 50 : SIZE_MAX;
      Run run(check_document(document, builtin_catalogue()), options);
      const Deadline stop(random() % 2 == 0 ? 1e-6 * static_cast<double>(random() % 5000) : 1e6, {});
      const std::jthread viewer([profile = run.profile()](const std::stop_token& over) {
        for (; !over.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(500)))
          profile->report();
      });
      std::vector<std::string> got;
      const RunOutcome outcome = run.execute(
          [&](const Chunk& chunk) {
            if (got.size() >= refused_at) fail("the sink refuses.");
            for (int64_t row = 0; row < chunk.size; ++row) got.push_back(digest(chunk, row));
          },
          stop.token());

      const std::string& why = outcome.problem.message;
      const std::string story = fmt::format("seed {}, turn {}: {}\n{}", seed, turn, why, nodes);
      QVERIFY2(got.size() <= wanted.size() && std::equal(got.begin(), got.end(), wanted.begin()),
               story.c_str());
      const bool cut_short = outcome.status == RunOutcome::Status::Stopped ||
                             why.ends_with("the sink refuses.") ||
                             (options.memory_budget > 0 && why.find("budget") != std::string::npos);
      if (cut_short) continue;
      QVERIFY2(
          got == wanted && why.empty() == plain.error.empty() && plain.error.find(why) != std::string::npos,
          story.c_str());
    }
  }
}

void set_every_threads_cpus(const cpu_set_t& cpus) {
  for (const QString& thread : QDir("/proc/self/task").entryList(QDir::Dirs | QDir::NoDotAndDotDot))
    sched_setaffinity(thread.toInt(), sizeof cpus, &cpus);
}

qsizetype open_files() { return QDir("/proc/self/fd").entryList(QDir::System | QDir::AllEntries).size(); }

}  // namespace

class StressTest : public QObject {
  Q_OBJECT

 private slots:
  void on_every_cpu() { stress(0, 6); }

  void on_one_cpu() {
    cpu_set_t all;
    QCOMPARE(sched_getaffinity(0, sizeof all, &all), 0);
    const auto restore = qScopeGuard([&] { set_every_threads_cpus(all); });
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    set_every_threads_cpus(one);
    stress(1'000'000, 2);
  }

  void with_few_file_descriptors() {
    rlimit usual{};
    QCOMPARE(getrlimit(RLIMIT_NOFILE, &usual), 0);
    const auto restore = qScopeGuard([&] { setrlimit(RLIMIT_NOFILE, &usual); });
    const qsizetype before = open_files();
    const rlimit few{static_cast<rlim_t>(before) + 16, usual.rlim_max};
    QCOMPARE(setrlimit(RLIMIT_NOFILE, &few), 0);
    stress(2'000'000, 2);
    QCOMPARE(open_files(), before);
  }
};

HEADRACE_SUITE(StressTest);
#include "stress_test.moc"
