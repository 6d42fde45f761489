#include <QApplication>
#include <QMenu>

#include "tests/ui/watcher.h"
#include "ui/canvas/minimap.h"
#include "ui/document/frames.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// n0 to n23, of which n5 is the slow one, and `train`.
std::string long_chain() {
  std::string text = "headrace: 1\nnodes:\n  n0: {type: range, stop: 10}\n";
  for (int node = 1; node < 24; ++node) {
    text += node == 5 ? "  n5: {type: map, input: n4, num_parallel_calls: 1, fn: \"def f(x):\\n sleep(20)\\n "
                        "return x\"}\n"
                      : fmt::format("  n{}: {{type: take, input: n{}, count: 99}}\n", node, node - 1);
  }
  return text + "  train: {type: consumer, input: n23}\n";
}

void click_button(Watcher& user, int lane, TimelineView::LaneButton button) {
  user.timeline().shown();
  user.click_at(user.in_window(user.timeline(), user.timeline().button_rect(lane, button).center()));
  QCoreApplication::processEvents();
  user.timeline().shown();
}

// Of the lane's pixels within the plot.
double inked_share(Watcher& user, int lane) {
  const QRect rect = user.timeline().lane_rect(lane).toRect().adjusted(200, 1, -40, 0);
  const QImage picture = user.timeline().grab(rect).toImage();
  int inked = 0;
  for (int index = 0; index < rect.width() * rect.height(); ++index)
    inked += picture.pixelColor(index % rect.width(), index / rect.width()).hsvSaturation() >
             theme().panel.hsvSaturation() + 40;
  return 1.0 * inked / (rect.width() * rect.height());
}

}  // namespace

class LargeDesignsTest : public QObject {
  Q_OBJECT

 private slots:
  void a_frame_collapses_to_one_card_and_keeps_its_nodes_through_edits() {
    User user(long_chain());
    user.canvas().select_items({"n1", "n2", "n3"});
    user.canvas().setFocus();
    user.press(Qt::Key_J, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "Early <b>steps\r");
    const Scene& scene = user.canvas().scene();
    QCOMPARE(scene.zones().at(0).title, "Early <b>steps");

    QTest::mouseClick(&user.canvas(), Qt::LeftButton, {},
                      user.canvas().from_scene(scene.zones().at(0).fold_button().center()));
    QCOMPARE(scene.cards().size(), 23U);
    QCOMPARE(scene.links().size(), 22U);
    QCOMPARE(&user.card("n1"), &user.card("n3"));
    QVERIFY(user.window.checker().up_to_date());  // it is only layout

    user.press(Qt::Key_Escape);
    const QPointF before = user.window.design().position_of("n3");
    user.drag(user.centre("n1"), user.centre("n1") - QPoint(0, 60));
    QVERIFY(user.window.design().position_of("n3").y() < before.y() - 60);
    user.press(Qt::Key_D, Qt::ControlModifier);
    QCOMPARE(frames_of(user.window.design().document()).at(1).nodes.size(), 3U);
    user.press(Qt::Key_Delete);

    user.click("n1");
    user.press(Qt::Key_H);
    user.window.design().rename("n2", "second");
    user.click("n3");
    user.press(Qt::Key_Delete);
    const std::vector<Frame> frames = frames_of(Document::parse(user.text()));
    QCOMPARE(frames.size(), 1U);
    QCOMPARE(frames[0].nodes, (Selection{"n1", "second"}));
    QCOMPARE(user.run_to_end(), Runner::State::Done);
  }

  void a_collapsed_frame_shows_its_nodes_problem_and_bottleneck() {
    User user(long_chain() + "layout:\n  frame 1: {title: Slow, nodes: [n5, n6, gone], collapsed: true}\n");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QVERIFY(user.card("frame 1").bottleneck);
    user.window.design().edit(
        "spoil", [](Document& document) { document.set_parameter("n6", "count", Value::scalar("x")); });
    QTRY_VERIFY(user.card("frame 1").problem.startsWith("n6: "));
  }

  void the_minimap_appears_when_needed_and_moves_the_view() {
    User user(long_chain());
    QVERIFY(!user.find<Minimap>());
    user.canvas().zoom_by(2 / user.canvas().zoom(), {});
    auto* map = user.find<Minimap>();
    const QPointF last = user.card("train").rect.center();
    QVERIFY(map && !user.canvas().visible().contains(last));
    QTest::mouseClick(map, Qt::LeftButton, {}, map->from_scene(last).toPoint());
    QVERIFY(user.canvas().visible().contains(last));
  }

  void labels_give_way_to_cards_and_to_one_another() {
    const std::string nodes =
        "headrace: 1\nnodes:\n  a: {type: range, stop: 3}\n  b: {type: cache, input: a}\n  c: {type: range, "
        "stop: 3}\n";
    for (const auto& [place, labels] : {std::pair("[300, 300]", 1U), std::pair("[300, -30]", 0U)}) {
      User user(nodes + "layout: {a: [0, 0], b: [600, 0], c: " + place + "}\n");
      QCOMPARE(place_labels(user.canvas().scene(), user.canvas().visible()).size(), labels);
    }
  }

  void the_bottleneck_and_the_consumer_stay_in_sight_and_idle_lanes_look_idle() {
    Watcher user(long_chain());
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QVERIFY(user.canvas().zoom() >= 0.45);
    TimelineView& timeline = user.timeline();
    timeline.shown();
    QVERIFY(inked_share(user, 1) < 0.1 && inked_share(user, 5) > 0.7);
    QVERIFY(!timeline.in_sight(23));
    click_button(user, 1, TimelineView::LaneButton::Pin);
    user.turn_wheel(user.in_window(timeline, {60, 30}), -30);
    QVERIFY(!timeline.in_sight(0) && timeline.in_sight(23));
    for (const int lane : {1, 5, 24})
      QVERIFY(timeline.in_sight(lane) && QRectF(timeline.rect()).contains(timeline.lane_rect(lane)));

    QContextMenuEvent right_click(QContextMenuEvent::Mouse, {60, 30}, timeline.mapToGlobal(QPoint(60, 30)));
    QCoreApplication::sendEvent(&timeline, &right_click);
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    QTest::mouseClick(menu, Qt::LeftButton, {},
                      menu->actionGeometry(menu->actions().at(5)).center());  // hides the idle ones
    timeline.shown();
    QVERIFY(!timeline.in_sight(23));
    QVERIFY(timeline.in_sight(1) && timeline.in_sight(5) && timeline.in_sight(24));
  }

  void lanes_hide_and_fold() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.timeline().shown();
    const double unfolded = user.timeline().lane_rect(Watcher::kAugment).height();
    click_button(user, Watcher::kAugment, TimelineView::LaneButton::Fold);
    QVERIFY(user.timeline().lane_rect(Watcher::kAugment).height() < unfolded);
    QVERIFY(std::abs(inked_share(user, Watcher::kAugment) - 0.46) < 0.1);  // 9.65 s of two rows' 20

    click_button(user, Watcher::kFiles, TimelineView::LaneButton::Hide);
    QVERIFY(!user.timeline().in_sight(Watcher::kFiles));
    QVERIFY(user.timeline().button_rect(Watcher::kTrain, TimelineView::LaneButton::Hide).isEmpty());
    user.click_at(user.in_window(user.timeline(), {140, 8}));
    user.timeline().shown();
    QVERIFY(user.timeline().in_sight(Watcher::kFiles));
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::LargeDesignsTest);
#include "large_designs_test.moc"
