#include <random>

#include "profile/span_row.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

Trial detailed(const std::string& nodes) {
  return Trial(nodes, {.run = {.threads = 2, .detail = {.flow = true}}});
}

std::vector<Span> spans_of(const Profile& profile, int node, SpanKind kind) {
  std::vector<Span> spans;
  const Timeline timeline = profile.timeline(0, profile.seconds(), 0);
  for (const auto& row : timeline.lanes[node].rows)
    std::ranges::copy_if(row, std::back_inserter(spans), [&](const Span& span) { return span.kind == kind; });
  std::ranges::sort(spans, {}, &Span::begin);
  return spans;
}

Numbers nodes_of(const std::vector<JourneyStop>& stops) {
  Numbers nodes;
  for (const JourneyStop& stop : stops) nodes.push_back(stop.node);
  return nodes;
}

}  // namespace

class FlowTest : public QObject {
  Q_OBJECT

 private slots:
  void a_slice_covers_the_same_spans_at_any_resolution() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::exponential_distribution<double> length(1);
    SpanRow row;
    double at = 0;
    for (int index = 0; index < 20'000; ++index) {
      const double begin = at + length(random);
      at = begin + length(random) * (index % 1000 == 0 ? 2000 : 1);
      row.append({.begin = begin, .end = at, .busy = at - begin, .kind = SpanKind::Map});
    }
    for (const int pixels : {1, 7, 100, 1500, 1'000'000}) {
      const std::vector<Span> slice = row.slice(0, at, at / pixels);
      QVERIFY(std::ssize(slice) <= 2 * pixels + 1);
      int64_t count = 0;
      double end = 0;
      for (const Span& span : slice) {
        QVERIFY(span.begin >= std::exchange(end, span.end));
        QVERIFY(span.merged == 1 || span.end - span.begin <= 2 * at / pixels);
        count += span.merged;
      }
      QCOMPARE(count, 20'000);
    }
    size_t inside = 0;
    row.for_each(at / 3, at / 2, [&](const Span&) { ++inside; });
    QCOMPARE(row.slice(at / 3, at / 2, 0).size(), inside);
  }

  void an_element_is_followed_through_a_shuffle_and_into_its_batch() {
    const Trial trial = detailed(R"(
  source: {type: simulated, count: 8, open_ms: 0, read_ms: 2}
  mixed: {type: shuffle, input: source, buffer_size: 8}
  slow:
    type: map
    input: mixed
    num_parallel_calls: 1
    fn: |
      def f(value):
          sleep(3)
          return value
  pairs: {type: batch, input: slow, batch_size: 2}
  train: {type: consumer, input: pairs, step_ms: 1}
)");
    QCOMPARE(trial.error, "");
    const std::vector<Span> calls = spans_of(*trial.profile, 2, SpanKind::Map);
    const std::vector<Span> steps = spans_of(*trial.profile, 4, SpanKind::Train);
    QCOMPARE(calls.size(), 8U);
    std::map<double, int64_t> values_by_reading;
    for (size_t call = 0; call < calls.size(); ++call) {
      const std::vector<JourneyStop> stops = trial.profile->journey(2, calls[call]);
      QCOMPARE(nodes_of(stops), (Numbers{0, 1, 2, 3, 4}));
      QVERIFY(std::ranges::is_sorted(stops, {}, &JourneyStop::begin));
      QVERIFY(stops[4].begin <= steps[call / 2].begin && stops[4].end >= steps[call / 2].end);
      values_by_reading[stops[0].begin] = trial.numbers()[call];
    }
    QCOMPARE(values_by_reading.size(), 8U);
    for (int64_t expected = 0; const auto& [read_at, value] : values_by_reading) QCOMPARE(value, expected++);
    QCOMPARE(nodes_of(trial.profile->journey(4, steps[2])), (Numbers{0, 1, 2, 3, 4}));
  }

  void a_dropped_element_is_not_mistaken_for_the_next_epochs() {
    const Trial trial = detailed(R"(
  source: {type: simulated, count: 2, open_ms: 0, read_ms: 2}
  odd: {type: filter, input: source, fn: "lambda value: value == 1"}
  train: {type: consumer, input: odd, step_ms: 1, epochs: 2}
)");
    const std::vector<Span> calls = spans_of(*trial.profile, 1, SpanKind::Map);
    QCOMPARE(calls.size(), 4U);
    QCOMPARE(nodes_of(trial.profile->journey(1, calls[0])), (Numbers{0, 1}));
    QCOMPARE(nodes_of(trial.profile->journey(1, calls[1])), (Numbers{0, 1, 2}));
  }

  void idle_time_is_starved_after_the_bottleneck_and_blocked_before_it() {
    const Trial trial = detailed(R"(
  numbers: {type: range, stop: 10}
  early: {type: prefetch, input: numbers, buffer_size: 2}
  slow:
    type: map
    input: early
    num_parallel_calls: 1
    fn: |
      def f(value):
          sleep(30)
          return value
  late: {type: prefetch, input: slow, buffer_size: 2}
)");
    QVERIFY(trial.node("early").blocked_share > trial.node("early").starved_share);
    QVERIFY(trial.node("late").starved_share > trial.node("late").blocked_share);
    QVERIFY(trial.node("early").mean_fill > trial.node("late").mean_fill);
    QCOMPARE(trial.node("early").buffer.capacity, 0);  // the run is over
  }

  void threads_show_the_same_calls_as_nodes() {
    const Trial trial = detailed(R"(
  numbers: {type: range, stop: 12}
  slow:
    type: map
    input: numbers
    num_parallel_calls: 3
    fn: |
      def f(value):
          sleep(5)
          return value
)");
    size_t calls = 0;
    for (const ThreadLane& thread : trial.profile->threads(0, trial.profile->seconds(), 0)) {
      calls += std::ranges::count_if(
          thread.spans, [](const Span& span) { return span.kind == SpanKind::Map && span.node == 1; });
    }
    QCOMPARE(calls, spans_of(*trial.profile, 1, SpanKind::Map).size());
    QVERIFY(calls > 0);
  }
};

HEADRACE_SUITE(FlowTest);
#include "flow_test.moc"
