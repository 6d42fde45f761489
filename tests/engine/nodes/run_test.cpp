#include <set>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

const std::string kDraw = "fn: 'lambda x: random_int(0, 1000000000000)'";

std::vector<Span> spans_of(const Trial& trial, size_t node, SpanKind kind) {
  std::vector<Span> found;
  const Timeline timeline = trial.profile->timeline(0, 1e9, 0);
  for (const auto& row : timeline.lanes.at(node).rows) {
    std::copy_if(row.begin(), row.end(), std::back_inserter(found),
                 [&](const Span& span) { return span.kind == kind; });
  }
  return found;
}

}  // namespace

class RunTest : public QObject {
  Q_OBJECT

 private slots:
  void draws_differ_between_elements_epochs_passes_and_items() {
    const Numbers draws =
        Trial(
            " a: {type: values, fields: {same: [1, 1]}}\n twice: {type: repeat, input: a, count: 2}\n"
            " b: {type: range, stop: 3}\n c: {type: map, input: b, " +
                kDraw +
                "}\n d: {type: repeat, input: c, count: 2}\n"
                " e: {type: interleave, input: twice, each: d}",
            {.run = {.epochs = 2}})
            .numbers();
    QCOMPARE(std::set(draws.begin(), draws.end()).size(), 48U);
  }

  void two_readers_see_the_same_draws_and_a_cache_freezes_them() {
    const std::string drawn = " a: {type: range, stop: 5}\n b: {type: map, input: a, " + kDraw + "}\n";
    const Numbers first_epoch = Trial(drawn).numbers();
    const Trial both(
        drawn + " c: {type: map, input: b, fn: 'lambda x: {\"y\": x}'}\n d: {type: zip, inputs: [b, c]}");
    QCOMPARE(both.numbers(), first_epoch);
    QCOMPARE(both.numbers("y"), first_epoch);
    const Numbers cached =
        Trial(drawn + " c: {type: cache, input: b, accept: [frozen-randomness]}", {.run = {.epochs = 2}})
            .numbers();
    QCOMPARE(Numbers(cached.begin() + 5, cached.end()), first_epoch);
  }

  void an_error_is_raised_or_counted_only_if_it_is_reached() {
    const auto run = [](const char* on_error, int count) {
      return Trial(
          fmt::format(" a: {{type: range, stop: 9}}\n b: {{type: map, input: a, on_error: {}, fn: 'lambda x: "
                      "12 // (3 - x)'}}\n"
                      " c: {{type: prefetch, input: b}}\n d: {{type: take, input: c, count: {}}}\n"
                      " e: {{type: consumer, input: d, step_ms: 2}}",
                      on_error, count));
    };
    QCOMPARE(run("stop", 3).error, "");
    QCOMPARE(run("skip", 3).node("b").skipped, 0);
    const Trial stopped = run("stop", 4);
    QCOMPARE(stopped.numbers(), (Numbers{4, 6, 12}));
    VERIFY_CONTAINS(stopped.error, "b: a element 3: ");
    const Trial skipped = run("skip", 4);
    QCOMPARE(skipped.numbers(), (Numbers{4, 6, 12, -12}));
    QCOMPARE(skipped.node("b").skipped, 1);
  }

  void a_damaged_image_is_named_or_skipped() {
    const Scratch scratch;
    for (int index = 0; index < 5; ++index)
      scratch.write(fmt::format("p/{}.bmp", index),
                    index == 1 ? "junk" : grey_bmp(4, 4, static_cast<char>(index)));
    const auto run = [&](const std::string& on_error) {
      return Trial(" a: {type: image_folder, path: p}\n b: {type: map, input: a, on_error: " + on_error +
                       ", fn: 'lambda image: resize(decode_image(image, channels=1), [1, 1])'}\n c: {type: "
                       "batch, input: b, batch_size: 2}",
                   {.folder = scratch.path()});
    };
    VERIFY_CONTAINS(run("stop").error, "p/1.bmp");
    QCOMPARE(run("skip").numbers("image"), (Numbers{0, 2, 3, 4}));
  }

  void skipping_everything_for_ever_is_not_a_hang() {
    VERIFY_CONTAINS(Trial(" a: {type: range, stop: 1e15}\n b: {type: map, input: a, on_error: skip, fn: "
                          "'lambda x: x // (x - x)'}")
                        .error,
                    "in a row failed");
  }

  void nothing_overlaps_unless_it_was_drawn() {
    const Trial trial(
        " a: {type: simulated, open_ms: 2, read_ms: 2}\n"
        " b: {type: map, input: a, num_parallel_calls: 1, fn: \"def f(x):\\n  sleep(2)\\n  return x\"}\n"
        " c: {type: consumer, input: b, step_ms: 2}");
    const auto reads = spans_of(trial, 0, SpanKind::Read);
    const auto calls = spans_of(trial, 1, SpanKind::Map);
    const auto steps = spans_of(trial, 2, SpanKind::Train);
    QCOMPARE(steps.size(), 3U);
    for (size_t index = 0; index < 3; ++index) {
      QVERIFY(reads.at(index).end <= calls.at(index).begin && calls[index].end <= steps[index].begin);
      QVERIFY(steps[index].end <= reads.at(index + 1).begin);
    }
  }

  void fused_maps_report_under_their_own_ids() {
    const Trial trial(
        " a: {type: range, stop: 100}\n b: {type: map, input: a, fn: 'lambda x: x + 1'}\n c: {type: map, "
        "input: b, fn: 'lambda x: x * 2'}",
        {.run = {.epochs = 2}});
    for (const char* id : {"b", "c"}) {
      QCOMPARE(trial.node(id).elements, 200);
      QCOMPARE(trial.node(id).traces, 1);
      QVERIFY(trial.node(id).self_seconds > 0);
    }
  }
};

HEADRACE_SUITE(RunTest);
#include "run_test.moc"
