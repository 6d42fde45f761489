#include <QLineEdit>
#include <QWindow>

#include "tests/ui/watcher.h"
#include "ui/canvas/palette.h"
#include "ui/timeline/rulers.h"

namespace headrace::ui {
namespace {

using Mode = TimeAxis::Mode;
using enum Watcher::Node;

bool near(double actual, double expected, double slack) { return std::abs(actual - expected) <= slack; }

// In the middle of the run, where a span is dozens of pixels wide.
void zoom_in(Watcher& user) { user.turn_wheel(user.at(user.timeline(), 5), 7); }

std::vector<int> nodes_on_the_way(Watcher& user) {
  std::vector<int> nodes;
  std::ranges::transform(user.timeline().waypoints(), std::back_inserter(nodes),
                         [](const auto& waypoint) { return waypoint.stop.node; });
  return nodes;
}

}  // namespace

class TimelineTest : public QObject {
  Q_OBJECT

 private slots:
  void the_wheel_zooms_about_the_pointer_and_dragging_with_shift_pans() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    const QPoint point = user.at(user.timeline(), 7);
    user.turn_wheel(point, 5);
    QVERIFY(user.axis().span() < 3);
    QVERIFY(near(user.at(user.timeline(), 7).x(), point.x(), 4));

    const double from = user.axis().from();
    user.drag_in_window(point, point + QPoint(-100, 0), Qt::ShiftModifier);
    QVERIFY(near(user.axis().from(), from + 100 * user.pixel(), user.pixel()));
    QVERIFY(user.selection().empty());
    user.turn_wheel(point, 5, Qt::ShiftModifier);
    QVERIFY(user.axis().from() < from);

    user.turn_wheel(point, 200);
    QCOMPARE(user.axis().span(), 10e-6);
    user.turn_wheel(point, -200);
    QCOMPARE(user.axis().mode(), Mode::Whole);
  }

  void pointing_at_the_timeline_is_enough_for_w_a_s_and_d_unless_text_is_being_typed() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.click("augment");  // where A would add a node
    const QPoint point = user.at(user.timeline(), 7);
    user.point_at(point);
    user.key(Qt::Key_A);
    QVERIFY(user.timeline().hasFocus());
    QTest::keyPress(user.window.windowHandle(), Qt::Key_W);
    QTRY_VERIFY(user.axis().span() < 2);
    QTest::keyRelease(user.window.windowHandle(), Qt::Key_W);
    QVERIFY(user.axis().from() < 7 && user.axis().to() > 7);

    const TimeRange before{user.axis().from(), user.axis().to()};
    user.key(Qt::Key_Home);
    QCOMPARE(user.axis().from(), 0);
    user.key(Qt::Key_D);
    const double later = user.axis().from();
    QVERIFY(later > 0);
    user.key(Qt::Key_A);
    QVERIFY(user.axis().from() < later);
    user.key(Qt::Key_S);
    QVERIFY(user.axis().span() > before.length());
    user.key(Qt::Key_End);
    QVERIFY(user.axis().to() >= 10);
    user.key(Qt::Key_F);
    QCOMPARE(user.axis().mode(), Mode::Whole);

    auto* search = user.find<Palette>()->findChild<QLineEdit*>();
    search->setFocus();
    user.key(Qt::Key_W);
    QCOMPARE(search->text(), "w");
    QCOMPARE(user.axis().mode(), Mode::Whole);
  }

  void the_overview_draws_and_moves_the_frame() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    const Overview& overview = *user.find<Overview>();
    const QPoint two = user.at(overview, 2);
    const QPoint second = user.at(overview, 3) - two;
    user.drag_in_window(two, two + second * 2);
    QVERIFY(near(user.axis().from(), 2, 0.1) && near(user.axis().to(), 4, 0.1));
    user.drag_in_window(two + second, two + second * 4);
    QVERIFY(near(user.axis().from(), 5, 0.1) && near(user.axis().to(), 7, 0.1));
    user.click_at(two);
    QVERIFY(near(user.axis().from(), 1, 0.1));
    user.click_tool("Whole run");
    QCOMPARE(user.axis().mode(), Mode::Whole);
  }

  void a_live_run_is_followed_until_the_user_looks_elsewhere() {
    Watcher user("headrace: 1\nnodes: {source: {type: simulated, count: 100000000, read_ms: 2}}");
    const Report& report = user.window.runner().report();
    user.click_button("run");
    QTRY_VERIFY(report.seconds > 0.2);
    user.turn_wheel(user.at(user.timeline(), user.axis().from() + user.axis().span() / 2), 10);
    QCOMPARE(user.axis().mode(), Mode::Live);
    QVERIFY(user.axis().from() > 0 && near(user.axis().to(), report.seconds, 1e-9));

    user.key(Qt::Key_A);
    const double from = user.axis().from();
    const double then = report.seconds;
    QTRY_VERIFY(report.seconds > then);
    QCOMPARE(user.axis().from(), from);
    user.key(Qt::Key_L);
    QVERIFY(near(user.axis().to(), report.seconds, 1e-9));
    user.click_tool("Follow live");
    QCOMPARE(user.axis().mode(), Mode::Free);
  }

  void hovering_tells_of_a_span_a_lane_and_an_epoch() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    zoom_in(user);
    user.point_at(user.at(5.06, kAugment));
    QCOMPARE(user.tooltip(), "augment: map, 100 ms\nfrom 5.010000 s");
    user.point_at(user.at(5.22, kTrain));
    VERIFY_CONTAINS(user.tooltip(), "train: step 51, 40");
    user.point_at({user.in_window(user.timeline(), {40, 0}).x(), user.at(5, kFiles).y()});
    VERIFY_CONTAINS(user.tooltip(), "files (simulated)");
    user.point_at({user.at(5.2, 0).x(), user.in_window(user.timeline(), {0, 8}).y()});
    VERIFY_CONTAINS(user.tooltip(), "epoch 2, 5");
  }

  void a_range_gives_each_nodes_count_total_median_and_p99() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.drag_in_window(user.at(2.05, kAhead), user.at(4.05, kAhead));
    VERIFY_CONTAINS(user.details(), "files|20|200 ms|10.0 ms|10.0 ms");

    user.drag_in_window(user.at(user.selection().range()->to, kAhead), user.at(6.05, kAhead));
    VERIFY_CONTAINS(user.details(), "files|40|400 ms");
    user.key(Qt::Key_Z);
    QVERIFY(near(user.axis().span(), 4.8, 0.1));
    user.key(Qt::Key_F);
    user.key(Qt::Key_A, Qt::ControlModifier);
    VERIFY_CONTAINS(user.details(), "augment|98|9.65 s|98.0 ms|147 ms");
    VERIFY_CONTAINS(user.details(), "train step|98|3.92 s|40.0 ms|40.0 ms");
    user.key(Qt::Key_Escape);
    QVERIFY(user.selection().empty());

    user.click_at({user.at(8, 0).x(), user.in_window(user.timeline(), {0, 8}).y()});
    VERIFY_CONTAINS(user.details(), "From 5.000000 s to 10.000000 s");
  }

  void a_clicked_element_is_followed_through_the_nodes_and_the_threads() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    zoom_in(user);
    user.click_at(user.at(5.16, kAugment, 1));
    VERIFY_CONTAINS(user.details(), "augment: map, 101 ms");
    VERIFY_CONTAINS(user.details(), "took 240 ms");
    QCOMPARE(nodes_on_the_way(user), (std::vector<int>{kFiles, kAugment, kAhead, kTrain}));
    QVERIFY(near(user.timeline().waypoints().back().stop.begin, 5.3, 1e-6));

    user.key(Qt::Key_T);
    QCOMPARE(user.timeline().waypoints()[kAugment].place.value_or(Place()).lane, 3);
    user.point_at(user.at(5.06, 2));
    VERIFY_CONTAINS(user.tooltip(), "augment: map, 100 ms");
    user.click_tool("By thread");
    QCOMPARE(user.timeline().shown().lanes[kAugment].rows.size(), 2U);
  }

  void a_real_element_is_followed_through_a_shuffle_and_into_its_batch() {
    Watcher user(R"(headrace: 1
nodes:
  files: {type: simulated, count: 8, open_ms: 1, read_ms: 3}
  mixed: {type: shuffle, input: files, buffer_size: 4}
  slow:
    type: map
    input: mixed
    num_parallel_calls: 1
    fn: |
      def slow(value):
          sleep(20)
          return value
  batches: {type: batch, input: slow, batch_size: 4}
  train: {type: consumer, input: batches, step_ms: 20}
)");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    const Span call =
        *std::ranges::find(user.timeline().shown().lanes[2].rows[0], SpanKind::Map, &Span::kind);
    user.click_at(user.at((call.begin + call.end) / 2, 2));
    VERIFY_CONTAINS(user.details(), "slow: map");
    QCOMPARE(nodes_on_the_way(user), (std::vector{0, 1, 2, 3, 4}));
  }

  void a_double_click_zooms_even_where_the_details_open_under_it() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    QTest::mouseDClick(user.window.windowHandle(), Qt::LeftButton, {}, user.at(9.08, kAugment));
    QVERIFY(user.axis().span() < 0.5 && user.axis().from() < 9.01 && user.axis().to() > 9.15);
  }

  void the_keyboard_walks_the_spans() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_1, Qt::AltModifier);
    user.key(Qt::Key_Down);
    VERIFY_CONTAINS(user.details(), "files: read, 10.0 ms\nFrom 5.000000 s");
    user.key(Qt::Key_Down);
    user.key(Qt::Key_Right);
    VERIFY_CONTAINS(user.details(), "augment: map, 102 ms");
    VERIFY_CONTAINS(user.timeline().accessibleDescription().toStdString(), "augment: map, 102 ms");
    user.key(Qt::Key_Left);
    user.key(Qt::Key_Return);
    QCOMPARE(user.window.design().selected_node(), "augment");
    user.key(Qt::Key_M);
    VERIFY_CONTAINS(user.details(), "100 ms selected");
    user.key(Qt::Key_Right, Qt::ShiftModifier);
    QVERIFY(near(user.selection().range()->to, 5.11 + 12 * user.pixel(), 1e-6));
  }

  void the_autotuners_changes_are_marked_with_their_reasons() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.timeline().shown();
    const Tuning& last = user.window.runner().report().tuning.back();
    user.click_at(user.in_window(user.timeline(), user.timeline().marker_of(last).center()));
    VERIFY_CONTAINS(user.details(), "augment: num_parallel_calls set to 3");
    VERIFY_CONTAINS(user.details(), "a core was <b>idle");
    user.point_at(user.in_window(user.timeline(), user.timeline().marker_of(last).center()));
    VERIFY_CONTAINS(user.tooltip(), "a core was <b>idle");
    user.key(Qt::Key_Comma);
    VERIFY_CONTAINS(user.details(), "its reader waited");
    user.key(Qt::Key_Period);
    VERIFY_CONTAINS(user.details(), "set to 3");
  }

  void many_lanes_scroll_and_a_name_selects_its_node() {
    std::string pipeline = "headrace: 1\nnodes:\n  n0: {type: simulated, open_ms: 1, read_ms: 1}\n";
    for (int node = 1; node < 40; ++node)
      pipeline += "  n" + std::to_string(node) + ": {type: skip, count: 0, input: n" +
                  std::to_string(node - 1) + "}\n";
    Watcher user(pipeline);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    const QPoint names = user.in_window(user.timeline(), {40, 30});
    user.timeline().shown();
    user.turn_wheel(names, -100);
    QCOMPARE(user.axis().mode(), Mode::Whole);
    user.click_at({names.x(), user.at(0, 39).y()});
    QCOMPARE(user.window.design().selected_node(), "n39");
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::TimelineTest);
#include "timeline_test.moc"
