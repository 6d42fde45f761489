#include <thread>

#include "nodes/catalogue.h"
#include "plan/checkpoint.h"
#include "tests/engine/nodes/random_pipeline.h"
#include "tests/engine/nodes/sample_nodes.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

using Digests = std::vector<std::string>;

Progress through_a_file(const Progress& progress) {
  return parse_checkpoint(to_json(Checkpoint{.progress = progress})).progress;
}

// What a run gives that is stopped after every so many elements, and resumed in another mode each time.
std::pair<Digests, std::string> in_pieces(const std::string& nodes, const std::filesystem::path& folder,
                                          int64_t piece, bool points) {
  Digests all;
  Progress progress;
  for (int turn = 0;; ++turn) {
    const Trial trial(nodes,
                      {.run = {.epochs = 2, .limit = piece, .threads = 1 + turn % 3, .resume = progress},
                       .optimize = turn % 4 != 2,
                       .folder = folder});
    for (std::string& digest : trial.digests()) all.push_back(std::move(digest));
    if (std::ssize(trial.elements) < piece) return {all, trial.error};
    progress = through_a_file(trial.progress);
    if (!points) progress.seek_indexes.clear();
  }
}

void verify_sameness(const std::string& nodes, const std::filesystem::path& folder, int64_t pieces) {
  const Trial plain(nodes, {.run = {.epochs = 2, .threads = 1}, .optimize = false, .folder = folder});
  QVERIFY2(plain.profile, (nodes + plain.error).c_str());
  const std::pair expected(plain.digests(), plain.error);
  for (const int threads : {1, 4}) {
    const Trial fast(nodes, {.run = {.epochs = 2, .threads = threads}, .folder = folder});
    QVERIFY2(std::pair(fast.digests(), fast.error) == expected,
             (nodes + fast.error + '\n' + plain.error).c_str());
  }
  const int64_t size = std::ssize(plain.elements);
  QVERIFY2(in_pieces(nodes, folder, 1 + size / pieces, true) == expected,
           (nodes + "differs when resumed").c_str());
  QVERIFY2(in_pieces(nodes, folder, 1 + size / 3, false) == expected,
           (nodes + "differs without landmarks").c_str());
}

void verify_stopping(const std::string& nodes, const std::filesystem::path& folder, unsigned microseconds) {
  const Document document = Document::parse("headrace: 1\nnodes:\n" + nodes, folder / "p.yaml");
  Run run(check_document(document, builtin_catalogue(), {.allow_python = true, .python = "/usr/bin/python3"}),
          {.epochs = INT64_MAX, .resume = Progress()});
  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    stop.request_stop();
  });
  int64_t delivered = 0;
  const RunOutcome outcome =
      run.execute([&](const Chunk& chunk) { delivered += chunk.size; }, stop.get_token());
  QVERIFY(outcome.status != RunOutcome::Status::Done);
  QCOMPARE(run.progress().in_all, delivered);

  // It goes on as a run does that was never stopped.
  const Trial rest(nodes, {.run = {.epochs = run.progress().epoch + 2, .limit = 20, .resume = run.progress()},
                           .folder = folder});
  const Trial whole(nodes, {.run = {.epochs = run.progress().epoch + 2,
                                    .limit = run.progress().in_epoch + 20,
                                    .resume = Progress{.epoch = run.progress().epoch}},
                            .folder = folder});
  const Digests all = whole.digests();
  QVERIFY2(rest.digests() == Digests(all.begin() + run.progress().in_epoch, all.end()), nodes.c_str());
}

}  // namespace

class SamenessTest : public QObject {
  Q_OBJECT

 private slots:
  void every_node_resumes_stops_and_is_the_same_in_every_mode_data() {
    QTest::addColumn<QString>("type");
    for (const NodeDescriptor& node : builtin_catalogue().descriptors())
      QTest::newRow(node.type.c_str()) << QString::fromStdString(node.type);
  }

  void every_node_resumes_stops_and_is_the_same_in_every_mode() {
    QFETCH(QString, type);
    const Files scratch;
    const std::string nodes = sample_pipeline(type.toStdString(), scratch);
    const Trial whole(nodes, {.folder = scratch.path()});
    QCOMPARE(whole.error, "");
    QVERIFY(whole.elements.size() >= 8);
    verify_sameness(nodes, scratch.path(), 11);
    verify_stopping(nodes, scratch.path(), 2000);
  }

  void any_pipeline_gives_the_same_elements_in_every_mode_and_when_resumed() {
    const auto pipelines =
        static_cast<unsigned>(std::max(120, qEnvironmentVariableIntValue("HEADRACE_RANDOM_PIPELINES")));
    for (unsigned seed = 0; seed < pipelines && !QTest::currentTestFailed(); ++seed)
      verify_sameness(RandomPipeline(seed).nodes, {}, 2 + seed % 7);
  }

  void any_pipeline_stops_when_asked() {
    for (unsigned seed = 0; seed < 40; ++seed) verify_stopping(RandomPipeline(seed).nodes, {}, seed * 100);
  }
};

HEADRACE_SUITE(SamenessTest);
#include "sameness_test.moc"
