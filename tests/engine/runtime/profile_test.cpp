#include "profile/profile.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "profile/memory_history.h"
#include "profile/node_record.h"
#include "profile/trace_export.h"
#include "profile/verdict.h"
#include "tests/support/suite.h"

using namespace headrace;

namespace {

void add_span(NodeRecord& record, SpanKind kind, double begin, double end) {
  record.end(record.begin(kind, begin), end);
}

}  // namespace

class ProfileTest : public QObject {
  Q_OBJECT

 private slots:
  void a_node_is_judged_by_the_calls_allowed_at_the_time() {
    constexpr double kLongAfter = 1e6;
    Profile profile({{"a", "map"}, {"", "consumer", true}}, true);
    profile.start(1, std::nullopt, 2, 0);
    NodeRecord& record = profile.node(0);
    record.allow_parallel_calls(16);
    record.allow_parallel_calls(2);
    record.begin(SpanKind::Map, 0);
    record.begin(SpanKind::Map, 0);
    NodeReport report;
    record.fill(report, kLongAfter);
    QCOMPARE(report.parallelism, 2);
    QVERIFY(report.busy_share > 0.99);
  }

  void overlapping_calls_get_a_row_each() {
    Profile profile({{"a", "map"}}, true);
    NodeRecord& record = profile.node(0);
    const int first = record.begin(SpanKind::Map, 0);
    add_span(record, SpanKind::Map, 1, 2);
    add_span(record, SpanKind::Map, 2, 4);
    record.end(first, 3);
    const Lane lane = profile.timeline(0, 9, 0).lanes[0];
    QCOMPARE(lane.rows.size(), 2U);
    QCOMPARE(lane.rows[1].size(), 2U);
    QCOMPARE(profile.report().nodes[0].self_seconds, 6.0);
    QCOMPARE(profile.report().nodes[0].parallelism, 2);
  }

  void an_endless_run_stays_bounded_and_loses_no_time() {
    const Profile profile({{"a", "map"}}, true);
    NodeRecord record(profile, 1000);
    for (int call = 0; call < 100'000; ++call) add_span(record, SpanKind::Map, call, call + 0.5);
    const auto spans = record.lane(0, 1e6, 0, 1e6).rows[0];
    QVERIFY(spans.size() <= 1000);
    double busy = 0;
    for (const Span& span : spans) busy += span.busy;
    QCOMPARE(busy, 50'000.0);
    QCOMPARE(spans.back().merged, 1U);
    QVERIFY(record.lane(0, 1e6, 10'000, 1e6).rows[0].size() <= 22);
  }

  void thinned_memory_keeps_its_peak() {
    MemoryHistory history(100);
    for (int tick = 0; tick < 10'000; ++tick) history.append({tick * 1.0, {tick == 77 ? 999 : 1}});
    const auto samples = history.slice(0, 10'000, 20);
    QVERIFY(samples.size() <= 22);
    QCOMPARE(samples.front().bytes[0], 999);
  }

  void the_verdict_allows_for_parallel_calls() {
    Report report{.seconds = 10, .consumer_wait_seconds = 7};
    report.nodes = {{.info = {"read"}, .self_seconds = 9, .busy_share = 0.9},
                    {.info = {"map"}, .self_seconds = 20, .busy_share = 0.25, .parallelism = 8},
                    {.info = {"train", "consumer", true}, .self_seconds = 3, .busy_share = 0.3}};
    judge(report, 0.1, 2);
    QCOMPARE(report.bottleneck, "read");

    report.consumer_wait_seconds = 1;
    report.nodes[2].self_seconds = 9;
    judge(report, 0.9, 2);
    QCOMPARE(report.bottleneck, "train");
  }

  void a_node_that_only_fills_a_cache_is_said_to() {
    Report report{.seconds = 10, .consumer_wait_seconds = 10};
    report.nodes = {{.info = {"read"}, .elements = 5, .self_seconds = 9, .busy_share = 0.9},
                    {.info = {"kept", "cache", false, {0}, NodeRole::Cache}, .elements = 10},
                    {.info = {"", "consumer", true, {1}}}};
    judge(report, 0.1, 2);
    VERIFY_CONTAINS(report.hint, "only until kept is full");
    report.nodes[1].elements = 5;
    judge(report, 0.1, 2);
    VERIFY_CONTAINS(report.hint, "interleave");
  }

  void a_trace_is_json_whatever_the_names() {
    Profile profile({{"a \"quoted\"\n\xff", "map"}}, true);
    profile.start(1, std::nullopt, 1, 2);
    add_span(profile.node(0), SpanKind::Map, 0.5, 1.25);
    profile.finish();
    const QJsonArray events =
        QJsonDocument::fromJson(to_trace_json(profile).c_str())["traceEvents"].toArray();
    QCOMPARE(events.last()["name"].toString(), "map");
    QCOMPARE(events.last()["ts"].toDouble(), 500'000.0);
    QCOMPARE(events.last()["dur"].toDouble(), 750'000.0);
  }
};

HEADRACE_SUITE(ProfileTest);
#include "profile_test.moc"
