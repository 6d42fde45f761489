#include <sys/socket.h>

#include <QTemporaryDir>
#include <future>
#include <random>
#include <thread>

#include "io/file.h"
#include "nodes/catalogue.h"
#include "profile/node_record.h"
#include "recording/broadcast.h"
#include "recording/messages.h"
#include "recording/recording.h"
#include "recording/sockets.h"
#include "recording/watching.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

namespace fs = std::filesystem;

const PipelineCopy kCopy{"headrace: 1\n", "/somewhere/train.yaml"};

std::shared_ptr<const Profile> small_run() {
  return Trial(
             "  source: {type: simulated, count: 6, open_ms: 1, read_ms: 1}\n"
             "  twice: {type: map, input: source, fn: 'lambda value: 2 * value'}\n"
             "  ahead: {type: prefetch, input: twice}\n"
             "  train: {type: consumer, input: ahead, step_ms: 1, epochs: 2}\n",
             {.run = {.detail = {.flow = true}}})
      .profile;
}

// How much there is of everything.
Numbers census(const Profile& profile) {
  const ProfileSnapshot all = profile.excerpt();
  Numbers counts{std::ssize(all.timeline.epochs), std::ssize(all.samples)};
  for (const Lane& lane : all.timeline.lanes) {
    for (const auto& row : lane.rows) counts.push_back(std::ssize(row));
  }
  for (const ThreadLane& thread : all.threads) counts.push_back(std::ssize(thread.spans));
  for (const auto& visits : all.visits) counts.push_back(std::ssize(visits));
  return counts;
}

// On another thread, until the job ends.
class Viewer {
 public:
  explicit Viewer(const std::string& socket)
      : thread_([this, socket](const std::stop_token& stop) {
          watch_job(
              {socket}, 1'000'000, [this](const Recording& run) { begun_.set_value(run); }, stop);
        }) {}

  Recording recording() { return begun_.get_future().get(); }
  void wait_for_the_end() { thread_.join(); }

 private:
  std::promise<Recording> begun_;
  std::jthread thread_;
};

}  // namespace

class RecordingTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { qputenv("XDG_RUNTIME_DIR", runtime_.path().toUtf8()); }

  void a_trace_holds_all_that_the_run_recorded() {
    const auto profile = small_run();
    const Recording read = parse_trace(to_trace_json(*profile, kCopy));
    QCOMPARE(read.pipeline.text, kCopy.text);
    QCOMPARE(encode_report(read.profile->report()), encode_report(profile->report()));
    QCOMPARE(census(*read.profile), census(*profile));
    const Span step = read.profile->timeline(0, 9, 0).lanes[3].rows[0][1];
    QCOMPARE(step.kind, SpanKind::Train);
    QCOMPARE(read.profile->journey(3, step).size(), 4U);
  }

  void released_traces_open() {
    const std::string path = HEADRACE_SOURCE_DIR "/tests/engine/recording/version_1.trace.json";
    QVERIFY(looks_like_trace(path));
    const Report report = load_trace(path).profile->report();
    QCOMPARE(report.nodes.size(), 2U);
    QCOMPARE(report.bottleneck, "storage");
    QCOMPARE(report.epochs.size(), 2U);
    QVERIFY(report.consumer_wait_seconds > report.nodes[1].self_seconds);
    QCOMPARE(report.elements, 4);
    QVERIFY(!looks_like_trace(HEADRACE_SOURCE_DIR "/resources/examples/guide_naive.yaml"));
  }

  void other_traces_are_refused_by_name() {
    VERIFY_CONTAINS(error_of([] { parse_trace("{\"traceEvents\":[]}"); }), "headrace run --trace");
    VERIFY_CONTAINS(error_of([] { parse_trace("{\"otherData\":{\"version\":2}}"); }), "version 2");
    VERIFY_CONTAINS(error_of([] { parse_trace(to_trace_json(*small_run()).substr(0, 999)); }), "cut short");
  }

  void damaged_traces_and_messages_are_refused_or_shown() {
    const auto profile = small_run();
    const std::string trace = to_trace_json(*profile, kCopy);
    const std::string message = watching::encode({kCopy, profile->excerpt()}).substr(8);
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
    int refused = 0;
    for (int trial = 0; trial < 600; ++trial) {
      const bool is_trace = trial % 2 == 0;
      std::string bytes = is_trace ? trace : message;
      bytes[random() % bytes.size()] = is_trace ? "-9e1[,"[random() % 6] : static_cast<char>(random());
      refused +=
          !error_of([&] {
             const std::shared_ptr<const Profile> read =
                 is_trace ? parse_trace(bytes).profile : profile_from(watching::decode(bytes).excerpt, 1000);
             for (const Lane& lane : read->timeline(0, 9, 1e-4).lanes) {
               if (!lane.rows.empty() && !lane.rows[0].empty()) read->journey(lane.node, lane.rows[0][0]);
             }
             read->statistics(0, 9);
           }).empty();
    }
    QVERIFY(refused > 100 && refused < 600);
  }

  void a_copy_has_the_overrides_and_no_password() {
    const Document document = Document::parse(
        "headrace: 1\nvariables: {n: 1}  # kept\nnodes:\n  a: {type: csv, path: "
        "'https://me:secret@127.0.0.1/a.csv'}\n"
        "  b: {type: csv, path: b.csv}\n  c: {type: csv, path: c.csv}\n",
        fs::current_path() / "deep/p.yaml");
    const PipelineCopy copy = copy_of(document, builtin_catalogue(),
                                      {.overrides = {{"n", "2"}, {"b.path", "x.csv"}}, .output = "b"});
    for (const char* part : {"{n: 2}  # kept", "path: ../x.csv", "path: c.csv", "output: b"})
      QVERIFY2(copy.text.find(part) != std::string::npos, part);
    QCOMPARE(copy.text.find("secret"), std::string::npos);
  }

  void a_viewer_ends_up_with_the_whole_run() {
    const auto profile = std::make_shared<Profile>(
        std::vector<NodeInfo>{{"a", "map"}, {"", "consumer", true, {0}}}, true, Detail{.flow = true});
    profile->start(1, std::nullopt, 1, 0);
    std::optional<Broadcast> broadcast(kCopy);
    broadcast->show(profile);
    const std::string socket = broadcast->socket_path();
    QCOMPARE(fs::status(fs::path(socket).parent_path()).permissions(), fs::perms::owner_all);
    QCOMPARE(std::ranges::count(watched_jobs(), fmt::format("train.yaml (process {})", getpid()),
                                &WatchedJob::title),
             1);

    Viewer viewer(socket);
    const Recording seen = viewer.recording();
    QCOMPARE(seen.pipeline.path, kCopy.path);
    // Never after the fact, so that none can be missed however slowly this runs.
    for (int call = 0; call < 50; ++call) {
      const double ahead = profile->seconds() + 60;
      profile->node(0).end(profile->node(0).begin(SpanKind::Map, ahead), ahead + 0.001);
      QTest::qSleep(6);
    }
    profile->finish();
    QTRY_VERIFY(seen.profile->finished());
    broadcast.reset();
    viewer.wait_for_the_end();
    QCOMPARE(census(*seen.profile), census(*profile));
    QVERIFY(!fs::exists(socket));
  }

  void a_viewer_that_never_reads_holds_up_nobody() {
    const auto profile =
        std::make_shared<Profile>(std::vector<NodeInfo>{{"a", "map"}}, true, Detail{.spans = 1'000'000});
    for (int call = 0; call < 50'000; ++call)
      profile->node(0).end(profile->node(0).begin(SpanKind::Map, call), call + 0.5);
    Broadcast broadcast(kCopy);
    broadcast.show(profile);
    const watching::Socket deaf = watching::connect_to(broadcast.socket_path());
    send(deaf->number(), watching::kGreeting.data(), watching::kGreeting.size(), 0);
    watching::connect_to(broadcast.socket_path());  // and one that vanishes
    QCOMPARE(census(*Viewer(broadcast.socket_path()).recording().profile), census(*profile));
  }

  void a_folder_that_others_can_enter_is_refused() {
    const fs::path folder = watching::socket_folders().front();
    fs::create_directories(folder);
    fs::permissions(folder, fs::perms::all);
    VERIFY_CONTAINS(error_of([] { const Broadcast broadcast(kCopy); }), "others cannot enter");
    fs::remove(folder);
  }

  void a_killed_jobs_socket_is_cleared_away() {
    const fs::path socket = watching::socket_folders().front() / "gone.yaml.1.abcd";
    watching::listen_at(socket);
    fs::last_write_time(socket, fs::file_time_type::clock::now() - std::chrono::minutes(1));
    VERIFY_CONTAINS(error_of([&] { watch_job({socket, "gone"}, 1, {}, {}); }), "cannot watch gone");
    QCOMPARE(std::ranges::count(watched_jobs(), socket.string(), &WatchedJob::socket_path), 0);
    QVERIFY(!fs::exists(socket));
  }

 private:
  QTemporaryDir runtime_;
};

HEADRACE_SUITE(RecordingTest);
#include "recording_test.moc"
