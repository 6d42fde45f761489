#include <QAction>
#include <QApplication>
#include <QWheelEvent>
#include <random>

#include "nodes/catalogue.h"
#include "profile/profile.h"
#include "profile/snapshot.h"
#include "tests/bench/designer/bench.h"
#include "ui/document/design.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/estimator.h"
#include "ui/jobs/runner.h"
#include "ui/run/run_panel.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui::bench {
namespace {

constexpr int64_t kSpans = 10'000'000;
constexpr int kSeconds = 500;
constexpr int kCalls = 16;
constexpr int kMap = 2;

const std::vector<NodeInfo> kNodes{{"files", "image_folder"},         {"mixed", "shuffle", false, {0}},
                                   {"augment", "map", false, {1}},    {"batches", "batch", false, {2}},
                                   {"ahead", "prefetch", false, {3}}, {"train", "consumer", true, {4}}};

// One second of a run in which every row has as many spans, of uneven lengths.
ProfileSnapshot make_second(int second, std::mt19937& random) {
  constexpr int kPerRow = kSpans / kSeconds / (kCalls + 5) + 1;
  std::uniform_real_distribution<double> share(0.2, 0.95);
  ProfileSnapshot excerpt{.report = {.seconds = second + 1.0, .peak_bytes = 96 << 20},
                          .finished = second + 1 == kSeconds};
  for (int node = 0; node < std::ssize(kNodes); ++node) {
    excerpt.report.nodes.push_back(
        {.info = kNodes[node], .elements = (second + 1) * kPerRow, .peak_bytes = 16 << 20});
    Lane& lane = excerpt.timeline.lanes.emplace_back(Lane{.node = node});
    lane.rows.resize(node == kMap ? kCalls : 1);
    for (auto& row : lane.rows) {
      for (int index = 0; index < kPerRow; ++index) {
        const bool consumer = kNodes[node].is_consumer;
        const double begin = second + static_cast<double>(index) / kPerRow;
        const double length = (consumer ? 0.999 : share(random)) / kPerRow;
        const SpanKind kind = !consumer ? SpanKind::Map : index % 2 == 0 ? SpanKind::Wait : SpanKind::Train;
        row.push_back({.begin = begin,
                       .end = begin + length,
                       .busy = length,
                       .kind = kind,
                       .node = static_cast<uint16_t>(node)});
      }
      excerpt.threads.push_back({.spans = row});
    }
  }
  for (int tick = 0; tick < 100; ++tick) {
    MemorySample& sample = excerpt.samples.emplace_back(MemorySample{.seconds = second + tick / 100.0});
    for (int node = 0; node < std::ssize(kNodes); ++node) {
      sample.bytes.push_back(share(random) * (16 << 20));
      const BufferFill buffer{static_cast<int64_t>(share(random) * 8), node == kMap || node == 4 ? 8 : 0};
      sample.flow.push_back({static_cast<int64_t>(sample.seconds * kPerRow), buffer});
    }
  }
  return excerpt;
}

std::shared_ptr<Profile> make_profile() {
  // Each node is given an equal share of the limit, and one of them has most of the spans.
  auto profile =
      std::make_shared<Profile>(kNodes, true, Detail{.flow = true, .spans = kSpans * kNodes.size()});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every measurement is of the same spans
  for (int second = 0; second < kSeconds; ++second) profile->absorb(make_second(second, random));
  int64_t kept = 0;
  for (const SpanStatistics& kind : profile->statistics(0, kSeconds))
    kept += kind.approximate ? 0 : kind.count;
  if (kept < kSpans) qFatal("the profile merged some of the spans");
  return profile;
}

// From the whole run down to single spans and back, a little with each frame.
void zoom() {
  constexpr int kFrames = 300;
  Design design(builtin_catalogue());
  const Checker checker(design);
  Runner runner(builtin_catalogue());
  const Estimator estimator(design, checker);
  RunPanel panel(design, checker, runner, estimator);
  runner.show(make_profile());
  show_and_wait(panel, 1600, 700);
  auto* timeline = panel.findChild<TimelineView*>();
  const auto turn_wheel = [timeline](int frame) {
    QWheelEvent wheel({700, 50}, {}, {}, {0, frame < kFrames / 2 ? 32 : -32}, {}, {}, Qt::NoScrollPhase,
                      false);
    QApplication::sendEvent(timeline, &wheel);
  };
  record_frames("a frame of zooming in 10 million spans, by node", kFrames, turn_wheel);
  panel.findChild<QAction*>("by_thread")->trigger();
  record_frames("the same, by thread", kFrames, turn_wheel);
}

const bool added = add_case("zoom", zoom);

}  // namespace
}  // namespace headrace::ui::bench
