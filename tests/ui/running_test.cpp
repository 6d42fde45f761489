#include <QAction>
#include <QApplication>
#include <QImage>
#include <QLabel>
#include <QProcess>
#include <set>

#include "tests/ui/user.h"
#include "ui/charts/memory_chart.h"
#include "ui/code_editor/function_editor.h"
#include "ui/document/examples.h"
#include "ui/run/node_table.h"
#include "ui/run/problem_list.h"
#include "ui/run/run_panel.h"
#include "ui/run/track_page.h"
#include "ui/timeline/time_axis.h"
#include "ui/timeline/timeline_view.h"
#include "ui/window/banner.h"
#include "ui/window/top_bar.h"
#include "ui/window/verdict_banner.h"

namespace headrace::ui {
namespace {

const std::string kEndlessRun = R"(headrace: 1
nodes:
  source: {type: simulated, count: 100000000, open_ms: 1, read_ms: 2, bytes: 1000}
  train: {type: consumer, input: source, step_ms: 2}
)";

std::set<SpanKind> kinds_in(const Lane& lane) {
  std::set<SpanKind> kinds;
  for (const auto& row : lane.rows) {
    for (const Span& span : row) kinds.insert(span.kind);
  }
  return kinds;
}

int coloured_pixels(QWidget& view, const QColor& colour) {
  const QImage picture = view.grab(TimeAxis::plot_area(view.rect()).toRect()).toImage();
  int count = 0;
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      const QColor pixel = picture.pixelColor(x, y);
      count += pixel.value() > 150 && pixel.saturation() > 80 && std::abs(pixel.hue() - colour.hue()) < 6;
    }
  }
  return count;
}

QString log_of(User& user) { return user.window.findChild<QPlainTextEdit*>("log")->toPlainText(); }

}  // namespace

class RunningTest : public QObject {
  Q_OBJECT

 private slots:
  void a_pipeline_drawn_with_the_mouse_runs_and_gives_the_same_elements_headless() {
    User user;
    const std::string source = user.drag_from_palette("Simulated", {110, 55});
    user.type("count", "4");
    user.type("bytes", "100000");
    const std::string map = user.drag_from_palette("Map", {410, 55});
    user.type("fn", "def f(value):\nsleep(20)\nreturn {'n': value * 1000 + random_int(0, 1000)}");
    const std::string show = user.drag_from_palette("Map", {710, 55});
    user.type("num_parallel_calls", "1");
    user.type("fn", "def show(n):\nprint(n)\nreturn n");
    const std::string train = user.drag_from_palette("Consumer", {410, 220});
    user.drag(user.output(source), user.input(map));
    user.drag(user.output(map), user.input(show));
    user.drag(user.output(show), user.input(train));
    user.type("step_ms", "10");
    user.type("epochs", "2");
    QCOMPARE(user.run_to_end(), Runner::State::Done);

    auto* timeline = user.find<TimelineView>();
    const Timeline& shown = timeline->shown();
    QCOMPARE(shown.epochs.size(), 2U);
    QCOMPARE(shown.lanes.size(), 4U);
    QVERIFY(kinds_in(shown.lanes[0]).contains(SpanKind::Open) &&
            kinds_in(shown.lanes[0]).contains(SpanKind::Read));
    QVERIFY(kinds_in(shown.lanes[1]).contains(SpanKind::Map));
    QVERIFY(shown.lanes[1].rows.size() >= 2);  // a call outlasts a read, so they overlap
    QCOMPARE(kinds_in(shown.lanes[3]), (std::set{SpanKind::Train, SpanKind::Wait}));
    const Span& open = shown.lanes[0].rows[0].front();
    VERIFY_CONTAINS(
        timeline->tooltip_at(timeline->rect_of(open, 0, 0).center()).replace(QChar::Nbsp, ' ').toStdString(),
        source + ": open");
    QVERIFY(coloured_pixels(*timeline, user.card(map).colour) > 200);

    auto* memory = user.find<MemoryChart>();
    QVERIFY(coloured_pixels(*memory, user.card(source).colour) +
                coloured_pixels(*memory, user.card(map).colour) >
            200);
    const double last_step = shown.lanes[3].rows[0].back().begin;
    QVERIFY(std::abs(memory->mapTo(&user.window, memory->position_of(last_step, 0)).x() -
                     timeline->mapTo(&user.window, timeline->rect_of({last_step, last_step}, 0, 0).topLeft())
                         .x()) <= 1);

    QCOMPARE(user.card(map).figures->elements, 8);
    QVERIFY(user.card(user.window.runner().report().bottleneck).bottleneck);
    VERIFY_CONTAINS(labels_in(user.find<VerdictBanner>()).toStdString(),
                    user.window.runner().report().verdict);
    VERIFY_CONTAINS(labels_in(user.find<TopBar>()).toStdString(), "epoch 2 of 2");
    user.press(Qt::Key_4, Qt::AltModifier);
    QCOMPARE(user.find<NodeTable>()->topLevelItem(0)->text(2), "8");

    user.will_answer(user.folder.filePath("drawn"));
    user.press(Qt::Key_S, Qt::ControlModifier);
    QProcess command;
    command.start(HEADRACE_CLI, {"print", user.folder.filePath("drawn.yaml")});
    QVERIFY(command.waitForFinished());
    QCOMPARE(command.exitCode(), 0);
    QString expected;
    for (const QString& line : log_of(user).split('\n')) expected += "{\"n\":" + line + "}\n";
    QCOMPARE(expected.count('\n'), 8);
    QCOMPARE(QString(command.readAllStandardOutput()).remove(' '), expected);
  }

  void the_views_are_live_and_stop_ends_an_endless_run() {
    User user(kEndlessRun);
    user.click_button("run");
    QTRY_VERIFY(user.card("train").figures && user.card("train").figures->elements > 20);
    QVERIFY(kinds_in(user.find<TimelineView>()->shown().lanes[0]).contains(SpanKind::Read));
    QVERIFY(user.find<MemoryChart>()->caption().front().startsWith("now "));
    user.click("source");
    user.press(Qt::Key_Delete);  // the run has its own copy
    QVERIFY(user.window.runner().busy());
    user.click_button("run");
    QTRY_COMPARE(user.window.runner().state(), Runner::State::Stopped);
  }

  void the_time_axis_zooms_and_pans_from_either_view() {
    User user("headrace: 1\nnodes: {source: {type: simulated}}");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    const auto* axis = &user.find<TrackPage>()->axis();
    const double whole = axis->to();
    QVERIFY(whole >= user.window.runner().report().seconds);
    QWheelEvent wheel({500, 50}, {}, {}, {0, 480}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(user.find<TimelineView>(), &wheel);
    const double from = axis->from();
    QVERIFY(from > 0 && axis->to() - from < whole / 2);
    QTest::keyClick(user.find<MemoryChart>(), Qt::Key_D);
    QVERIFY(axis->from() > from);
    QTest::mouseClick(user.find<TimelineView>(), Qt::LeftButton);
    user.press(Qt::Key_F);
    QCOMPARE(axis->to(), whole);
  }

  void closing_during_a_run_stops_it() {
    User user(kEndlessRun);
    user.press(Qt::Key_F5);
    QTRY_VERIFY(user.window.runner().report().elements > 0);
    QVERIFY(user.window.close());
    QTRY_COMPARE(user.window.runner().state(), Runner::State::Stopped);
  }

  void run_says_why_it_cannot_and_the_list_leads_to_the_node() {
    User user(
        "headrace: 1\nnodes:\n  files: {type: image_folder, path: <b>nowhere}\n  train: {type: consumer, "
        "input: files}");
    VERIFY_CONTAINS(user.card("files").problem.toStdString(), "<b>nowhere");
    QCOMPARE(user.run_to_end(), Runner::State::Refused);
    VERIFY_CONTAINS(labels_in(user.find<VerdictBanner>()).toStdString(), "<b>nowhere");
    for (const QLabel* label : user.window.findChildren<QLabel*>()) {
      QVERIFY(!label->text().contains("<b>") || label->textFormat() == Qt::PlainText);
    }
    user.click("train");
    auto* list = user.find<ProblemList>();
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(list->item(0)).center());
    QCOMPARE(user.window.design().selected_node(), "files");
  }

  void a_mistake_in_a_function_is_marked_on_its_line_until_it_is_fixed() {
    User user("headrace: 1\nnodes:\n  numbers: {type: range, stop: 3}\n  f: {type: map, input: numbers}");
    user.click("f");
    user.type("fn", "def f(value):\nx = value\nreturn valeu");
    QVERIFY(user.wait_for_check());
    VERIFY_CONTAINS(user.card("f").problem.toStdString(), "valeu");
    QCOMPARE(user.find<FunctionEditor>()->error_line(), 3);
    user.type("fn", "lambda value: value");
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.card("f").problem, "");
    QCOMPARE(user.find<FunctionEditor>()->error_line(), 0);
  }

  void a_failure_while_running_shows_on_its_node() {
    User user(
        "headrace: 1\nnodes:\n  rows: {type: values, fields: {x: [[1], [2, 3]]}}\n"
        "  batches: {type: batch, input: rows, batch_size: 2}");
    QCOMPARE(user.run_to_end(), Runner::State::Failed);
    VERIFY_CONTAINS(user.card("batches").problem.toStdString(), "cannot stack");
    VERIFY_CONTAINS(labels_in(user.find<VerdictBanner>()).toStdString(), "batches: cannot stack");
  }

  void the_photo_example_asks_for_a_folder_and_lists_what_it_skips() {
    User user;
    user.write("photos/damaged.jpg", "not a picture");
    QImage picture(64, 48, QImage::Format_RGB888);
    picture.fill(Qt::darkCyan);
    QVERIFY(picture.save(user.folder.filePath("photos/sound.png")));
    user.will_answer(user.folder.filePath("photos"));
    user.window.findChild<QAction*>("your_photos")->trigger();
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QVERIFY(user.window.runner().report().elements > 0);
    VERIFY_CONTAINS(user.window.findChild<ProblemList*>()->item(0)->text().toStdString(), "damaged.jpg");
  }

  void eager_mode_fails_on_the_value_that_a_graph_never_computes() {
    User user;
    user.window.findChild<QAction*>("function_unused")->trigger();
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.window.findChild<QAction*>("eager")->trigger();
    QCOMPARE(user.run_to_end(), Runner::State::Failed);
    QCOMPARE(user.find<FunctionEditor>()->error_line(), 3);
  }

  void every_example_is_valid_and_has_a_note() {
    User user;
    user.write("photos/one.jpg", "never read by a check");
    user.write("photos/one.cls", "0");
    const QString photos = user.folder.filePath("photos");
    QCOMPARE(QProcess::execute("tar", {"-cf", photos + "/one.tar", "-C", photos, "one.jpg", "one.cls"}), 0);
    QCOMPARE(load_examples().size(),
             QDir(HEADRACE_SOURCE_DIR "/resources/examples").entryList({"*.yaml"}).size());
    for (const Example& example : load_examples()) {
      if (!example.folder_variable.empty()) user.will_answer(photos);
      user.window.findChild<QAction*>(example.name)->trigger();
      QVERIFY(user.wait_for_check());
      for (const Problem& problem : user.window.checker().problems()) {
        // A recipe reads data of its own kind, which its own test makes.
        const bool lacks_data = example.name.startsWith("recipe_") &&
                                (problem.kind == ProblemKind::Data || problem.kind == ProblemKind::Warning);
        QVERIFY2(lacks_data, qPrintable(example.name + ": " + problem.message.c_str()));
      }
      QVERIFY2(!example.heading.isEmpty(), qPrintable(example.name));
      QVERIFY(user.window.design().document().path().empty());
    }
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::RunningTest);
#include "running_test.moc"
