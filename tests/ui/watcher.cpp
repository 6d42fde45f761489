#include "tests/ui/watcher.h"

#include <QApplication>
#include <QTextDocumentFragment>
#include <QToolButton>
#include <QToolTip>
#include <QTreeWidget>
#include <QWindow>

#include "profile/snapshot.h"
#include "profile/trace_export.h"
#include "ui/run/selection_details.h"

namespace headrace::ui {
namespace {

constexpr int kElements = 98;
constexpr int64_t kMiB = 1 << 20;
constexpr int kPatienceMs = 60'000;

constexpr const char* kPipeline = R"(headrace: 1
nodes:
  files: {type: simulated, count: 49}
  augment: {type: map, input: files, fn: "lambda value: value"}
  ahead: {type: prefetch, input: augment}
  train: {type: consumer, input: ahead, epochs: 2}
)";

const std::vector<NodeInfo> kNodes{{"files", "simulated"},
                                   {"augment", "map", false, {0}},
                                   {"ahead", "prefetch", false, {1}},
                                   {"train", "consumer", true, {2}}};

Report made_up_report(double pace) {
  Report report{.elements = kElements,
                .seconds = 10 * pace,
                .consumer_wait_seconds = 6 * pace,
                .epochs = {{kElements / 2, 5 * pace}, {kElements / 2, 5 * pace}},
                .epoch = 2,
                .planned_epochs = 2,
                .peak_bytes = 12 * kMiB,
                .bottleneck = "augment",
                .tuning = {{3 * pace, "augment", "num_parallel_calls", 2, "its reader waited"},
                           {7 * pace, "augment", "num_parallel_calls", 3, "a core was <b>idle"}},
                .memory_budget = 24 * kMiB,
                .peak_resident_bytes = 16 * kMiB};
  for (const NodeInfo& node : kNodes) report.nodes.push_back({.info = node, .elements = kElements});
  report.nodes[Watcher::kAugment].self_seconds = 9.653 * pace;
  report.nodes[Watcher::kAugment].peak_bytes = 4 * kMiB;
  report.nodes[Watcher::kAhead].peak_bytes = 8 * kMiB;
  report.nodes[Watcher::kAhead].mean_fill = 0.5;
  return report;
}

void add_element(ProfileSnapshot& run, int element, double pace) {
  const auto add = [&](int node, int row, SpanKind kind, double begin, double end, int thread) {
    const Span span{.begin = begin * pace,
                    .end = end * pace,
                    .busy = (end - begin) * pace,
                    .number = kind == SpanKind::Train ? element + 1 : 0,
                    .kind = kind,
                    .node = static_cast<uint16_t>(node)};
    run.timeline.lanes[node].rows[row].push_back(span);
    if (kind != SpanKind::Wait) run.threads[thread].spans.push_back(span);
  };
  const auto visit = [&](int node, Visit::Kind kind, double begin, double end) {
    run.visits[node].push_back({.began = begin * pace, .ended = end * pace, .first = element, .kind = kind});
  };
  const double start = element / 10.0;
  const double read = start + 0.01;
  const double augmented = read + (50 + element) / 1000.0;
  add(Watcher::kFiles, 0, SpanKind::Read, start, read, 1);
  add(Watcher::kAugment, element % 2, SpanKind::Map, read, augmented, 2 + element % 2);
  add(Watcher::kTrain, 0, SpanKind::Wait, element == 0 ? 0 : start + 0.14, start + 0.2, 0);
  add(Watcher::kTrain, 0, SpanKind::Train, start + 0.2, start + 0.24, 0);
  visit(Watcher::kFiles, Visit::Kind::Delivery, start, read - 1e-5);
  visit(Watcher::kAugment, Visit::Kind::Call, read, augmented);
  visit(Watcher::kAugment, Visit::Kind::Delivery, augmented, augmented + 1e-5);
  visit(Watcher::kAhead, Visit::Kind::Delivery, start + 0.19, start + 0.199);
  visit(Watcher::kTrain, Visit::Kind::Call, start + 0.2, start + 0.24);
}

std::string made_up_trace(double pace) {
  ProfileSnapshot run{.report = made_up_report(pace), .finished = true};
  run.threads.resize(4);
  run.visits.resize(kNodes.size());
  for (int node = 0; node < std::ssize(kNodes); ++node)
    run.timeline.lanes.emplace_back(Lane{.node = node}).rows.resize(node == Watcher::kAugment ? 2 : 1);
  for (int element = 0; element < kElements; ++element) add_element(run, element, pace);
  for (const int epoch : {1, 2})
    run.timeline.epochs.push_back(
        {(epoch - 1) * 5 * pace, epoch * 5 * pace, 5 * pace, epoch, 1, SpanKind::Epoch});
  for (int tick = 0; tick < 1000; ++tick) {
    const bool late = tick >= 500;
    const int64_t given = std::min(kElements, tick / 10);
    run.samples.push_back({.seconds = tick / 100.0 * pace,
                           .bytes = {0, 4 * kMiB, late ? 8 * kMiB : kMiB, 0},
                           .resident = 16 * kMiB,
                           .flow = {{given * 2}, {given}, {given, {late ? 3 : 1, 4}}, {given}}});
  }
  Profile profile(kNodes, true, {.flow = true});
  profile.absorb(run);
  return to_trace_json(profile, {kPipeline});
}

}  // namespace

bool Watcher::open_made_up_run(double pace) {
  window.open(write("run.json", made_up_trace(pace)));
  return QTest::qWaitFor([&] { return window.runner().report().seconds == 10 * pace; }, kPatienceMs) &&
         wait_for_check();
}

QPoint Watcher::at(const Track& track, double seconds) {
  return in_window(track, {axis().x_of(seconds, TimeAxis::plot_area(track.rect())), track.height() / 2.0});
}

QPoint Watcher::at(double seconds, int lane, int row) {
  timeline().shown();
  return {at(timeline(), seconds).x(), in_window(timeline(), timeline().rect_of({}, lane, row).center()).y()};
}

double Watcher::pixel() { return axis().span() / TimeAxis::plot_area(timeline().rect()).width(); }

void Watcher::point_at(QPoint point) { QTest::mouseMove(window.windowHandle(), point); }

void Watcher::click_at(QPoint point) {
  point_at(point);
  QTest::mouseClick(window.windowHandle(), Qt::LeftButton, {}, point);
}

void Watcher::drag_in_window(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  point_at(from);
  QTest::mousePress(window.windowHandle(), Qt::LeftButton, modifiers, from);
  for (int step = 1; step <= 4; ++step) point_at(from + (to - from) * step / 4);
  QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, modifiers, to);
}

void Watcher::turn_wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers) {
  QWheelEvent wheel(point, window.mapToGlobal(point), {}, {0, notches * 120}, {}, modifiers,
                    Qt::NoScrollPhase, false);
  QSpontaneKeyEvent::setSpontaneous(&wheel);
  qApp->notify(window.windowHandle(), &wheel);
}

void Watcher::key(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window.windowHandle(), key, modifiers);
}

void Watcher::click_tool(const QString& text) {
  QCoreApplication::processEvents();
  for (const QToolButton* button : panel().header()->findChildren<QToolButton*>()) {
    if (button->isVisible() && button->text() == text)
      return click_at(in_window(*button, button->rect().center()));
  }
  qFatal("there is no button called %s", qPrintable(text));
}

std::string Watcher::details() {
  const auto ready = [this] { return selection().analyzed() || selection().tuning(); };
  const auto* side = QTest::qWaitFor(ready, kPatienceMs) ? find<SelectionDetails>() : nullptr;
  return side ? labels_in(side).toStdString() + "\n" + rows_of(*side) : "";
}

std::string Watcher::tooltip() {
  return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().toStdString();
}

std::string rows_of(const QWidget& table_or_parent) {
  const auto* table = qobject_cast<const QTreeWidget*>(&table_or_parent);
  if (!table) table = table_or_parent.findChild<QTreeWidget*>();
  QString text;
  for (int row = 0; row < table->topLevelItemCount(); ++row) {
    for (int column = 0; column < table->columnCount(); ++column)
      text += table->topLevelItem(row)->text(column) + (column + 1 < table->columnCount() ? "|" : "\n");
  }
  return text.toStdString();
}

}  // namespace headrace::ui
