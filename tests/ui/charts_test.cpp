#include <QAction>
#include <QHeaderView>
#include <QProcess>
#include <QSettings>

#include "tests/ui/watcher.h"
#include "ui/charts/flow_charts.h"
#include "ui/charts/memory_chart.h"
#include "ui/export/picture_file.h"
#include "ui/run/comparison_figures.h"
#include "ui/run/differences.h"
#include "ui/run/run_tables.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kMiB = 1 << 20;

template <typename Kind>
std::string caption_of(Watcher& user) {
  return user.find<Kind>()->caption().join('|').toStdString();
}

void click_row(Watcher& user, const QAbstractItemView& view, int row) {
  user.click_at(user.in_window(*view.viewport(), view.visualRect(view.model()->index(row, 0)).center()));
}

Report batched_run(int batch_size, double seconds) {
  const int batches = 6400 / batch_size;
  return {.elements = batches,
          .seconds = seconds,
          .nodes = {{{"rows", "range"}, 6400},
                    {{"batches", "batch", false, {0}}, batches},
                    {{"", "", true, {1}}, batches}}};
}

}  // namespace

class ChartsTest : public QObject {
  Q_OBJECT

 private slots:
  void cleanup() {
    QSettings().clear();
    choose_theme(ThemeChoice::System);
  }

  void memory_is_stacked_in_each_nodes_colour_under_its_levels_in_both_themes() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    auto* chart = user.find<MemoryChart>();
    for (const ThemeChoice choice : {ThemeChoice::Light, ThemeChoice::Dark}) {
      choose_theme(choice);
      const QImage picture = chart->grab().toImage();
      const auto colour_at = [&](double seconds, double mebibytes) {
        return picture.pixelColor(chart->position_of(seconds, mebibytes * kMiB).toPoint());
      };
      QCOMPARE(colour_at(9.5, 2), user.window.design().colour_of("augment"));
      QCOMPARE(colour_at(9.5, 8), user.window.design().colour_of("ahead"));
      QCOMPARE(colour_at(2.5, 8), theme().panel);
    }
    QCOMPARE(chart->legend().join('|'), "peak 12 MiB|resident, up to 16 MiB|budget 24 MiB");
    user.point_at(user.at(*chart, 7));
    VERIFY_CONTAINS(user.tooltip(), "ahead: 8 MiB\naugment: 4 MiB\nResident: 16 MiB");
  }

  void the_charts_share_the_timelines_axis_hover_and_selection() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    VERIFY_CONTAINS(caption_of<MemoryChart>(user), "peak 12 MiB");
    VERIFY_CONTAINS(caption_of<ThroughputChart>(user), "train 9.8/s");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 50% full");

    user.point_at(user.at(user.timeline(), 2));
    QCOMPARE(caption_of<MemoryChart>(user), "5 MiB|resident 16 MiB");
    QCOMPARE(caption_of<ThroughputChart>(user), "train 10.0/s");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 1 of 4");

    const auto& queues = *user.find<QueueChart>();
    user.drag_in_window(user.at(queues, 6.05), user.at(queues, 8.05));
    VERIFY_CONTAINS(user.details(), "files|20|");
    user.point_at({5, 5});
    QCOMPARE(caption_of<MemoryChart>(user), "up to 12 MiB");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 75% full");
    user.click("files");
    QCOMPARE(caption_of<ThroughputChart>(user), "files 20.0/s");

    user.turn_wheel(user.at(*user.find<ThroughputChart>(), 5), 7);
    QVERIFY(user.timeline().shown().lanes[0].rows[0].size() < 20);
  }

  void a_chart_is_read_from_the_keyboard_and_stays_hidden_once_it_is_hidden() {
    {
      Watcher user;
      QVERIFY(user.open_made_up_run());
      user.key(Qt::Key_1, Qt::AltModifier);
      user.key(Qt::Key_Tab);
      const auto* chart = user.find<MemoryChart>();
      QVERIFY(chart->hasFocus());
      for (int step = 0; step < 3; ++step) user.key(Qt::Key_Left);
      QCOMPARE(chart->accessibleDescription(), "5 MiB, resident 16 MiB");
      user.window.findChild<QAction*>("queue_chart")->trigger();
      QVERIFY(!user.find<QueueChart>());
    }
    Watcher user;
    QVERIFY(user.open_made_up_run());
    QVERIFY(user.find<ThroughputChart>() && !user.find<QueueChart>());
  }

  void a_pinned_run_is_compared_with_the_next_on_one_axis() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_B, Qt::ControlModifier);
    VERIFY_CONTAINS(user.find<ComparisonFigures>()->text().toStdString(), "The baseline is pinned.");
    QVERIFY(user.open_made_up_run(0.5));
    const auto& figures = *user.find<ComparisonFigures>();
    VERIFY_CONTAINS(figures.text().toStdString(), "2.0× faster");
    VERIFY_CONTAINS(rows_of(figures), "Time|10.0 s|5.00 s|5.00 s less");
    VERIFY_CONTAINS(rows_of(figures), "Each|98.5 ms|49.");
    const QList<TimelineView*> timelines = user.page().findChildren<TimelineView*>();
    QVERIFY(timelines.size() == 2 && timelines[0]->isVisible() && timelines[1]->isVisible());
    QCOMPARE(timelines[0]->shown().epochs.back().end, 10);
    QCOMPARE(timelines[1]->shown().epochs.back().end, 5);

    user.drag_in_window(user.at(*timelines[0], 2.03), user.at(*timelines[0], 4.03));
    VERIFY_CONTAINS(user.details(), "Baseline||||\nfiles|20|");
    VERIFY_CONTAINS(user.details(), "This run||||\nfiles|40|");
    VERIFY_CONTAINS(to_svg(user.panel().charts_picture()).toStdString(), "Baseline");
    user.click_tool("Unpin");
    QVERIFY(!user.panel().has_baseline());
    user.click_button("pin_this_run");
    QVERIFY(user.panel().has_baseline());
  }

  void a_larger_batch_does_not_pass_for_a_slower_run() {
    QCOMPARE(compare_runs(batched_run(32, 4), batched_run(128, 2)).headline,
             "This run is 2.0× faster than the baseline.");
    QCOMPARE(compare_runs(batched_run(32, 4), batched_run(32, 4.05)).headline,
             "This run is as fast as the baseline.");
  }

  void a_trace_from_the_command_line_has_every_view() {
    Watcher user;
    const QString trace = user.folder.filePath("run.json");
    const QString file = user.write("p.yaml", R"(headrace: 1
nodes:
  files: {type: simulated, count: 20, open_ms: 1, read_ms: 5, bytes: 100000}
  ahead: {type: prefetch, input: files}
  train: {type: consumer, input: ahead, step_ms: 10}
)");
    QProcess command;
    command.start(HEADRACE_CLI, {"run", file, "--trace", trace});
    QVERIFY(command.waitForFinished() && user.window.open(trace));
    QTRY_COMPARE(user.window.runner().report().elements, 20);
    VERIFY_CONTAINS(user.find<MemoryChart>()->legend().join('|').toStdString(), "budget");
    VERIFY_CONTAINS(caption_of<ThroughputChart>(user), "train ");
    VERIFY_CONTAINS(caption_of<QueueChart>(user), "ahead ");
    const Span step = *std::ranges::find(user.timeline().shown().lanes[2].rows[0], 10, &Span::number);
    user.click_at(user.at((step.begin + step.end) / 2, 2));
    VERIFY_CONTAINS(user.details(), "train: step 10");
    QCOMPARE(user.timeline().waypoints().size(), 3U);
    user.key(Qt::Key_T);
    const auto& threads = user.timeline().shown().lanes;
    QVERIFY(threads.size() >= 2 && threads[0].node < 0);
  }

  void the_node_table_sorts_by_value_and_selects_a_node() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_2, Qt::AltModifier);
    const auto& table = *user.find<NodeTable>();
    const QPoint own_time = user.in_window(*table.header(), {table.header()->sectionPosition(4) + 20.0, 8});
    user.click_at(own_time);
    QCOMPARE(table.topLevelItem(3)->text(4), "9.65 s");
    user.click_at(own_time);
    click_row(user, table, 0);
    QCOMPARE(user.window.design().selected_node(), "augment");
  }

  void names_stay_text_in_a_spreadsheet() {
    Report report{.seconds = 2};
    for (const char* id : {"plain", "=1+1", "+1", "-1", "@a", "007", "TRUE", "dec1", "decode1", "a,\"b"})
      report.nodes.push_back({.info = {id, "map"}, .elements = 12'345'678'901, .self_seconds = 0.25});
    const QStringList lines = QString::fromStdString(to_csv(report)).split('\n');
    QVERIFY(lines[0].startsWith("node,type,elements,elements_per_second,self_seconds,"));
    QVERIFY(lines[1].startsWith("\"plain\",\"map\",12345678901,"));
    QStringList names;
    for (const QString& line : lines.mid(2)) names << line.section(",\"map\"", 0, 0);
    QCOMPARE(names.join(' ').replace('"', '`'),
             "`'=1+1` `'+1` `'-1` `'@a` `'007` `'TRUE` `'dec1` `decode1` `a,``b` ");
  }

  void the_problems_lead_to_their_nodes_by_mouse_and_by_key() {
    Watcher user(R"(headrace: 1
nodes:
  first: {type: range}
  second: {type: image_folder, path: nowhere}
  both: {type: zip, inputs: [first, second]}
)");
    user.key(Qt::Key_F8);
    QCOMPARE(user.window.design().selected_node(), "first");
    user.key(Qt::Key_F8);
    QCOMPARE(user.window.design().selected_node(), "second");
    user.key(Qt::Key_4, Qt::AltModifier);
    QCoreApplication::processEvents();
    click_row(user, *user.find<ProblemList>(), 0);
    QCOMPARE(user.window.design().selected_node(), "first");
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::ChartsTest);
#include "charts_test.moc"
