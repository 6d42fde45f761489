#include <archive.h>
#include <archive_entry.h>

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <csignal>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace::testing;
using namespace std::string_literals;

namespace {

struct Result {
  int status;
  std::string out;
  std::string err;

  QJsonDocument json() const { return QJsonDocument::fromJson(QByteArray::fromStdString(out)); }
};

// A pipeline file p.yaml in a folder of its own, where commands run.
struct Workspace : Scratch {
  explicit Workspace(const std::string& nodes) {
    write("p.yaml", "headrace: 1\nvariables: {n: 3}\nnodes:\n" + nodes);
  }

  void start(QProcess& process, const QString& arguments) const {
    process.setWorkingDirectory(path().c_str());
    process.start(HEADRACE_COMMAND, QProcess::splitCommand(arguments));
  }
  static Result finish(QProcess& process) {
    process.waitForFinished();
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
  }
  Result headrace(const QString& arguments) const {
    QProcess process;
    start(process, arguments);
    return finish(process);
  }
};

const std::string kCounting =
    " a: {type: range, stop: '${n}'}\n b: {type: map, input: a, fn: 'lambda x: x * n + 1 + 1'}\n c: {type: "
    "consumer, input: b, epochs: 2}";

std::map<std::string, std::string> unzip(const std::string& path) {
  std::map<std::string, std::string> files;
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(zip.get());
  archive_read_open_filename(zip.get(), path.c_str(), 4096);
  for (archive_entry* entry = nullptr; archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK;) {
    std::string& contents = files[archive_entry_pathname(entry)] =
        std::string(archive_entry_size(entry), '\0');
    archive_read_data(zip.get(), contents.data(), contents.size());
  }
  return files;
}

}  // namespace

class CommandLineTest : public QObject {
  Q_OBJECT

 private slots:
  void print_writes_json_as_python_would() {
    const Workspace workspace(
        " a: {type: values, fields: {f: [[1.0, 0.1, .nan, -.inf, 1e30]], t: ['é\"'], b: [true], e: [[]], "
        "path: [raw]}}\n"
        " b: {type: map, input: a, fn: 'lambda path: read_file(path)'}");
    workspace.write("raw", "\xff\0ab"s);
    QCOMPARE(workspace.headrace("print p.yaml").out,
             "{\"f\": [1.0, 0.1, NaN, -Infinity, 1e+30], \"t\": \"é\\\"\", \"b\": true, \"e\": [], \"path\": "
             "{\"base64\": \"/wBhYg==\"}}"
             "\n");
  }

  void advise_saves_a_faster_pipeline_with_the_same_elements() {
    const Workspace workspace(
        " a: {type: simulated, count: '${n}'}  # storage\n t: {type: consumer, input: a, epochs: 4}");
    const Result advised = workspace.headrace("advise p.yaml --json --apply q.yaml");
    QCOMPARE(advised.status, 0);
    QCOMPARE(advised.json()["bottleneck"].toString(), "a");
    QCOMPARE(advised.json()["fixes"][0]["kind"].toString(), "cache");
    QVERIFY(advised.json()["predicted_speedup"].toDouble() > 2);
    VERIFY_CONTAINS(workspace.read("q.yaml"), "# storage\n kept: {type: cache, input: a}");
    QCOMPARE(workspace.headrace("print q.yaml").out, workspace.headrace("print p.yaml").out);
    QCOMPARE(workspace.headrace("explain q.yaml --json").json()["nodes"]["kept"]["element_bytes"].toInt(), 8);
  }

  void advise_warns_of_paths_that_it_cannot_rewrite() {
    const Workspace workspace(
        " a: {type: range, stop: 2}\n m: {type: map, input: a, fn: \"lambda value: {'text': "
        "read_file('p.yaml')}\"}");
    workspace.write("out/other.txt", "");
    VERIFY_CONTAINS(workspace.headrace("advise p.yaml --apply out/q.yaml").err, "warning: m calls read_file");
    // Nor does the status line reach a standard error that is not a terminal.
    QCOMPARE(workspace.headrace("advise p.yaml --apply q.yaml").err, "Wrote q.yaml, with nothing changed.\n");
  }

  void options_change_the_run() {
    const Workspace workspace(kCounting);
    QCOMPARE(workspace.headrace("print --set n=2 p.yaml --limit 3").out,
             "{\"value\": 2}\n{\"value\": 4}\n{\"value\": 2}\n");
    QCOMPARE(workspace.headrace("print p.yaml --set a.start=2 --epochs 1").out, "{\"value\": 8}\n");
    QCOMPARE(workspace.headrace("print p.yaml --node a --set n=1").out, "{\"value\": 0}\n");
    const std::string digests = workspace.headrace("print p.yaml --digest").out;
    QCOMPARE(digests.size(), 6 * 33U);
    QCOMPARE(
        workspace
            .headrace("print p.yaml --digest --threads 1 --no-optimize --no-trace --memory-budget 1.5GiB")
            .out,
        digests);
  }

  void read_file_takes_a_set_path_from_the_current_folder() {
    const Workspace workspace("");
    workspace.write("sub/p.yaml",
                    "headrace: 1\nvariables: {d: data}\nnodes:\n a: {type: values, fields: {x: [f]}}\n"
                    " b: {type: map, input: a, fn: \"lambda x: read_file(f'{d}/{x}')\"}");
    workspace.write("sub/data/f", "file");
    workspace.write("data/f", "user");
    QCOMPARE(workspace.headrace("print sub/p.yaml").out, "{\"x\": \"file\"}\n");
    QCOMPARE(workspace.headrace("print sub/p.yaml --set d=data").out, "{\"x\": \"user\"}\n");
  }

  void the_report_is_alone_on_standard_output() {
    const Result result = Workspace(kCounting).headrace("run p.yaml --report -");
    const QJsonDocument report = result.json();
    QCOMPARE(report["elements"].toInt(), 6);
    QCOMPARE(report["epochs"][1]["elements"].toInt(), 3);
    QCOMPARE(report["nodes"]["b"]["traces"].toInt(), 1);
    QVERIFY(report["nodes"].toObject().contains(report["bottleneck"].toString()));
    VERIFY_CONTAINS(result.err, "peak memory");
  }

  void run_saves_a_trace_and_each_element() {
    const Workspace workspace(kCounting);
    QCOMPARE(workspace.headrace("run p.yaml --trace t.json --save out").status, 0);
    VERIFY_CONTAINS(workspace.read("t.json"), R"("name":"epoch")");
    const std::string npy = unzip(workspace.path("out/000005.npz"))["value.npy"];
    VERIFY_CONTAINS(npy.substr(0, 128), "{'descr': '<i8', 'fortran_order': False, 'shape': (), }");
    QCOMPARE(npy.substr(127), "\n\x08\0\0\0\0\0\0\0"s);
    VERIFY_CONTAINS(workspace.headrace("run p.yaml --limit 1 --save out").err, "from an earlier run");
  }

  void check_lists_signatures() {
    VERIFY_CONTAINS(Workspace(kCounting).headrace("check p.yaml").out,
                    "b     map       3         value: int64");
  }

  void the_exit_status_says_who_is_at_fault() {
    const Workspace workspace(kCounting);
    const auto verify = [&](const char* arguments, int status, const char* message) {
      const Result result = workspace.headrace(arguments);
      VERIFY_CONTAINS(result.err, message);
      QCOMPARE(result.status, status);
    };
    verify("run p.yaml --set \"b.fn=lambda x: 1 // x\"", 1, "b: a element 0");
    verify("run p.yaml --report no/such/r.json", 1, "cannot write no/such/r.json");
    verify("run p.yaml --report p.yaml", 1, "it is the pipeline file");
    verify("run p.yaml --set a.stop=x", 2, "stop must be a whole number, not x. (from --set a.stop)");
    verify("run p.yaml --memory-budget lots", 2, "such as 512MiB");
    verify("run p.yaml --threads 0", 2, "at least 1");
    verify("run gone.yaml", 2, "cannot read gone.yaml");
    verify("nodes bach", 2, "Did you mean batch?");
    verify("", 2, "Usage");
    const Result missing = Workspace(" a: {type: image_folder, path: nowhere}").headrace("run p.yaml");
    QCOMPARE(missing.err, "p.yaml:4:32: a: the folder nowhere does not exist.\n");
    QCOMPARE(missing.status, 1);
  }

  void an_interrupt_ends_any_wait_and_still_prints_the_table() {
    const Workspace workspace(
        " a: {type: simulated, open_ms: 0, read_ms: 0}\n"
        " b: {type: map, input: a, fn: \"def f(x):\\n  print(x)\\n  sleep(3600000 * x)\\n  spin(3600000)\\n  "
        "return x\"}\n"
        " c: {type: prefetch, input: b}");
    QProcess process;
    process.setReadChannel(QProcess::StandardError);
    workspace.start(process, "run p.yaml --report r.json");
    QVERIFY(process.waitForReadyRead());
    kill(static_cast<pid_t>(process.processId()), SIGINT);
    const Result result = Workspace::finish(process);
    QCOMPARE(result.status, 130);
    VERIFY_CONTAINS(result.out, "self time");
    VERIFY_CONTAINS(workspace.read("r.json"), "\"elements\": 0");
  }

  void a_signal_writes_a_checkpoint_that_goes_on_from_the_last_line_printed() {
    const Workspace workspace(
        " a: {type: range, stop: 1000000}\n b: {type: shuffle, input: a, buffer_size: 500}");
    const std::string whole = workspace.headrace("print p.yaml").out;
    std::string pieces;
    for (const int signal : {SIGINT, SIGTERM}) {
      QProcess process;
      workspace.start(process, "print p.yaml --checkpoint at --resume at");
      QVERIFY(process.waitForReadyRead());  // and then the pipe fills, as nothing reads it
      kill(static_cast<pid_t>(process.processId()), signal);
      const Result stopped = Workspace::finish(process);
      QCOMPARE(stopped.status, 130);
      pieces += stopped.out;
    }
    QVERIFY(pieces.size() < whole.size());
    QVERIFY(pieces + workspace.headrace("print p.yaml --resume at --checkpoint at --threads 1").out == whole);
    QCOMPARE(workspace.headrace("print p.yaml --resume at").out, "");

    const Result changed = workspace.headrace("run p.yaml --resume at --set b.buffer_size=9");
    QCOMPARE(changed.status, 2);
    VERIFY_CONTAINS(changed.err, "buffer_size of b was 500, and is now 9");
    QCOMPARE(workspace.headrace("run p.yaml --resume elsewhere").status, 2);
  }

  void explain_shows_rewrites_and_graphs() {
    const Workspace workspace(
        " a: {type: range, stop: 3}\n b: {type: map, input: a, fn: 'lambda x: x + 1'}\n"
        " c: {type: map, input: b, fn: \"def f(x):\\n  unused = x * x\\n  return x\"}");
    VERIFY_CONTAINS(workspace.headrace("explain p.yaml").out, "b is fused into c");
    const QJsonDocument plan = workspace.headrace("explain p.yaml --json").json();
    QCOMPARE(plan["nodes"]["c"]["functions"][0]["traced"]["nodes"].toArray().size(), 1);
    QCOMPARE(plan["nodes"]["c"]["functions"][0]["optimized"]["nodes"].toArray().size(), 0);
    VERIFY_CONTAINS(workspace.headrace("explain p.yaml --dot").out, R"("node a" -> "node b")");
  }

  void explain_shows_kernels_without_a_gpu() {
    const Workspace workspace(
        " a: {type: range, stop: 3}\n b: {type: map, input: a, fn: 'lambda x: x + 1'}\n"
        " c: {type: map, input: b, device: cuda, fn: \"lambda x: hash_bucket(f'{x}', 9) + 1\"}");
    const Result kernels = workspace.headrace("explain p.yaml --cuda");
    QCOMPARE(kernels.status, 0);
    for (const char* part :
         {"// Function of b, if its device were cuda", "headrace_0_add(", "headrace_0_add_2(",
          "1 launch a batch, for value", "hash_bucket  it works on bytes"}) {
      VERIFY_CONTAINS(kernels.out, part);
    }
  }

  void the_schema_and_the_manual_follow_the_catalogue() {
    const Workspace workspace("");
    const QJsonValue node =
        workspace.headrace("nodes --schema").json()["properties"]["nodes"]["additionalProperties"];
    QVERIFY(node["properties"]["type"]["enum"].toArray().contains("image_folder"));
    QFile page(HEADRACE_SOURCE_DIR "/docs/nodes.md");
    QVERIFY(page.open(QFile::ReadOnly));
    QVERIFY2(page.readAll().toStdString() == workspace.headrace("nodes --markdown").out,
             "run: headrace nodes --markdown > docs/nodes.md");
  }
};

HEADRACE_SUITE(CommandLineTest);
#include "command_line_test.moc"
