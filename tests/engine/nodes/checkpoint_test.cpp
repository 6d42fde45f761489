#include "plan/checkpoint.h"

#include "nodes/catalogue.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

CheckedPipeline checked(const std::string& text, const std::filesystem::path& folder = {}) {
  return check_document(Document::parse("headrace: 1\n" + text, folder / "p.yaml"), builtin_catalogue());
}

Checkpoint saved(const CheckedPipeline& pipeline) {
  return parse_checkpoint(to_json(make_checkpoint(pipeline, pipeline.seed)));
}

std::string refusal(const Checkpoint& before, const CheckedPipeline& now,
                    FileTimes times = FileTimes::Compare) {
  return error_of([&] { progress_to_resume(before, make_checkpoint(now, now.seed), now, times); });
}

std::string counted_map(const std::string& id, const std::string& input, const std::string& result = "x",
                        const std::string& more = {}) {
  return fmt::format(" {}: {{type: map, input: {}, {}fn: \"def f(x):\\n  count('calls')\\n  return {}\"}}\n",
                     id, input, more, result);
}

}  // namespace

class CheckpointTest : public QObject {
  Q_OBJECT

 private slots:
  void resuming_makes_little_more_than_what_is_left_data() {
    QTest::addColumn<QString>("nodes");
    const std::string numbers = " a: {type: range, stop: 20000}\n";
    const auto row = [](const char* name, const std::string& nodes) {
      QTest::newRow(name) << QString::fromStdString(nodes);
    };
    const std::string one_by_one = "num_parallel_calls: 1, ";
    row("shuffle, map, batch",
        " a: {type: range, stop: 5000}\n s: {type: shuffle, input: a, buffer_size: all}\n r: {type: repeat, "
        "input: s, count: 4}\n" +
            counted_map("m", "r") +
            " b: {type: batch, input: m, batch_size: 10}\n p: {type: prefetch, input: b}");
    row("map, shuffle",
        numbers + counted_map("m", "a") + " s: {type: shuffle, input: m, buffer_size: 10000}");
    row("map, cache, shuffle",
        numbers + counted_map("m", "a") +
            " c: {type: cache, input: m}\n s: {type: shuffle, input: c, buffer_size: all}");
    row("skipped errors, shuffle", numbers + counted_map("m", "a", "x // (x % 3000)", "on_error: skip, ") +
                                       " s: {type: shuffle, input: m, buffer_size: all}");
    row("filter", numbers + counted_map("m", "a", "x", one_by_one) +
                      " f: {type: filter, input: m, fn: 'lambda x: x % 3 > 0'}\n t: {type: consumer, input: "
                      "f, step_ms: 1e-6}");
    row("interleave", " a: {type: range, stop: 40}\n b: {type: range, stop: 500}\n" + counted_map("m", "b") +
                          " i: {type: interleave, input: a, each: m, cycle_length: 3}");
    row("shard, shuffle", numbers + counted_map("m", "a") +
                              " s: {type: shard, input: m, count: 2, index: 1}\n t: {type: shuffle, input: "
                              "s, buffer_size: all}");
    row("repeat, shard",
        " a: {type: range, stop: 5000}\n" + counted_map("m", "a") +
            " r: {type: repeat, input: m, count: 4}\n s: {type: shard, input: r, count: 2, index: 1}");
    row("buckets",
        numbers + counted_map("m", "a", "arange(x % 9)") +
            " b: {type: bucket_by_length, input: m, field: value, boundaries: [4], batch_sizes: [16, 8]}");
    row("mix, unbatch", " a: {type: range, stop: 10000}\n" + counted_map("m", "a", "arange(x % 3)") +
                            " x: {type: mix, inputs: [m, m]}\n u: {type: unbatch, input: x}");
  }

  // Each pipeline calls its map 20,000 times an epoch, and is stopped nine tenths of the way into the second.
  void resuming_makes_little_more_than_what_is_left() {
    QFETCH(QString, nodes);
    const Trial whole(nodes.toStdString(), {.run = {.epochs = 2}});
    const int64_t stop = std::ssize(whole.elements) * 19 / 20;
    const Trial first(nodes.toStdString(), {.run = {.epochs = 2, .limit = stop, .resume = Progress()}});
    QVERIFY(to_json(Checkpoint{.progress = first.progress}).size() < 24'000);
    const Trial rest(nodes.toStdString(), {.run = {.epochs = 2, .resume = first.progress}});
    const auto all = whole.digests();
    QVERIFY(rest.digests() == std::vector(all.begin() + stop, all.end()));
    const int64_t calls = rest.report.counters.at("calls");
    QVERIFY2(calls < 4000, std::to_string(calls).c_str());
  }

  void a_skip_is_reported_by_the_run_that_passes_it() {
    const std::string nodes =
        " a: {type: range, stop: 20}\n b: {type: map, input: a, on_error: skip, fn: 'lambda x: x + 0 * (1 // "
        "(x - 5))'}\n"
        " c: {type: prefetch, input: b, buffer_size: 20}\n d: {type: consumer, input: c, step_ms: 1}";
    for (const int64_t stop : {3, 5, 6}) {
      const Trial first(nodes, {.run = {.limit = stop, .resume = Progress()}});
      QCOMPARE(first.node("b").skipped + Trial(nodes, {.run = {.resume = first.progress}}).node("b").skipped,
               1);
    }
  }

  void a_failed_run_goes_on_with_skipping_where_that_is_exact() {
    const auto nodes = [](const char* on_error, const char* next) {
      return fmt::format(
          " a: {{type: range, stop: 8}}\n b: {{type: map, input: a, on_error: {}, fn: 'lambda x: x + 0 * (1 "
          "// (x - 5))'}}\n c: {{input: b, {}}}",
          on_error, next);
    };
    const char* batch = "type: batch, batch_size: 2";
    Checkpoint failed = saved(checked("nodes:\n" + nodes("stop", batch)));
    failed.progress = Trial(nodes("stop", batch), {.run = {.resume = Progress()}}).progress;
    const CheckedPipeline skipping = checked("nodes:\n" + nodes("skip", batch));
    const Progress start = progress_to_resume(failed, saved(skipping), skipping, FileTimes::Compare);
    QCOMPARE(Trial(nodes("skip", batch), {.run = {.resume = start}}).numbers(), (Numbers{4, 6, 7}));
    const char* shuffle = "type: shuffle, buffer_size: 4";
    VERIFY_CONTAINS(refusal(saved(checked("nodes:\n" + nodes("stop", shuffle))),
                            checked("nodes:\n" + nodes("skip", shuffle))),
                    "on_error of b");
  }

  void a_changed_pipeline_is_refused_by_name() {
    const std::string original =
        "seed: 1\nvariables: {k: 2, unused: 3}\nnodes:\n a: {type: range, stop: 9}\n b: {type: map, input: "
        "a, fn: 'lambda x: x * k'}\n"
        " c: {type: batch, input: b, batch_size: 2}\n d: {type: consumer, input: c, epochs: 2}";
    const Checkpoint before = saved(checked(original));
    const auto after = [&](const std::string& old, const std::string& replacement) {
      return refusal(before,
                     checked(std::string(original).replace(original.find(old), old.size(), replacement)));
    };
    VERIFY_CONTAINS(after("stop: 9", "stop: 8"), "stop of a was 9, and is now 8");
    QCOMPARE(after("size: 2", "size: 4"), "");
    VERIFY_CONTAINS(after("x * k", "x + k"), "fn of b has changed");
    VERIFY_CONTAINS(after("k: 2", "k: 3"), "variable k of b was 2");
    VERIFY_CONTAINS(after("seed: 1", "seed: 2"), "the seed was 1, and is now 2");
    VERIFY_CONTAINS(after("input: a,", "input: a, bypass: true,"), "the map b is gone");
    QCOMPARE(after("unused: 3", "unused: 4"), "");
    QCOMPARE(after("epochs: 2", "epochs: 9, step_ms: 1"), "");
    QCOMPARE(after("input: a,", "input: a, num_parallel_calls: 3, note: hello, on_error: STOP,"), "");
    QCOMPARE(after("size: 2", "size: 0x2, drop_remainder: no"), "");
    QCOMPARE(after("d: {type: consumer, input: c, epochs: 2}", "d: {type: prefetch, input: c}"), "");
  }

  void changed_data_is_refused_by_name() {
    const Scratch scratch;
    for (const char* name : {"a.x", "b.x", "c.x", "d.x"}) scratch.write(name, "1");
    const auto now = [&] {
      return checked("nodes:\n files: {type: list_files, pattern: '*.x'}", scratch.path());
    };
    const Checkpoint before = saved(now());
    QCOMPARE(refusal(before, now()), "");
    last_write_time(scratch.path("c.x"), last_write_time(scratch.path("c.x")) + std::chrono::seconds(5));
    VERIFY_CONTAINS(refusal(before, now()), "the modification time of c.x has changed");
    QCOMPARE(refusal(before, now(), FileTimes::Ignore), "");
    scratch.write("b.x", "22");
    VERIFY_CONTAINS(refusal(before, now(), FileTimes::Ignore),
                    "the data of files has changed since the checkpoint: the size of b.x");
    scratch.write("bb.x", "1");
    VERIFY_CONTAINS(refusal(before, now()), "it had 4 files, and now has 5: bb.x is new");
    std::filesystem::remove(scratch.path("a.x"));
    VERIFY_CONTAINS(refusal(before, now()), "other names");
  }

  void only_a_whole_checkpoint_is_read() {
    const std::string text = to_json(Checkpoint{.progress = {1, 23, 45, {{7, {{2, {3}}}}}}});
    const auto error = [](const std::string& damaged) {
      return error_of([&] { parse_checkpoint(damaged); });
    };
    for (size_t size = 0; size + 1 < text.size(); ++size) QVERIFY(!error(text.substr(0, size)).empty());
    VERIFY_CONTAINS(error(std::string(text).replace(text.find(":23"), 3, ":24")), "checksum");
    VERIFY_CONTAINS(error("{\"headrace_checkpoint\": 3}"), "format version 3");
    VERIFY_CONTAINS(error("headrace: 1"), "not a Headrace checkpoint");
    VERIFY_CONTAINS(error(std::string(100000, '[')), "not a Headrace checkpoint");
  }

  void a_version_1_file_still_resumes() {
    const std::string nodes =
        " a: {type: range, stop: 12}\n f: {type: filter, input: a, fn: 'lambda x: x != 4'}\n s: {type: "
        "shuffle, input: f, buffer_size: 4}";
    const Checkpoint old =
        parse_checkpoint(Scratch().read(HEADRACE_SOURCE_DIR "/tests/engine/nodes/version_1.checkpoint"));
    QCOMPARE(refusal(old, checked("nodes:\n" + nodes)), "");
    const Numbers all = Trial(nodes, {.run = {.epochs = 2}}).numbers();
    QCOMPARE(Trial(nodes, {.run = {.epochs = 2, .resume = old.progress}}).numbers(),
             Numbers(all.begin() + 16, all.end()));
  }
};

HEADRACE_SUITE(CheckpointTest);
#include "checkpoint_test.moc"
