#include <QAction>
#include <QDockWidget>
#include <QHeaderView>
#include <QProcess>
#include <QRegularExpression>
#include <QSettings>
#include <QToolTip>

#include "tests/ui/watcher.h"
#include "ui/charts/flow_charts.h"
#include "ui/charts/memory_chart.h"
#include "ui/jobs/report_figures.h"
#include "ui/run/comparison_figures.h"
#include "ui/run/differences.h"
#include "ui/run/memory_table.h"
#include "ui/run/node_table.h"
#include "ui/run/problem_list.h"
#include "ui/style/theme.h"
#include "ui/window/workspace.h"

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

std::string legend_of(Chart& chart) {
  QStringList texts;
  for (const Legend::Entry& entry : chart.legend().entries()) texts << entry.text;
  return texts.join('|').toStdString();
}

QPoint entry_of(Watcher& user, Chart& chart, int place) {
  return user.in_window(chart, chart.legend().entries().at(place).rect.center());
}

QColor colour_at(Chart& chart, double seconds, double value) {
  return chart.grab().toImage().pixelColor(chart.position_of(seconds, value).toPoint());
}

void make_room_for_all_charts(Watcher& user) {
  user.find<Workspace>()->resizeDocks({user.find<QDockWidget>("run_panel")}, {480}, Qt::Vertical);
  QCoreApplication::processEvents();
}

Report batched_run(int batch_size, double seconds) {
  const int batches = 6400 / batch_size;
  return {.elements = batches,
          .seconds = seconds,
          .nodes = {{{"rows", "range"}, 6400},
                    {{"batches", "batch", false, {0}, NodeRole::Batch}, batches},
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
      QCOMPARE(colour_at(*chart, 9.5, 2 * kMiB), user.window.design().colour_of("augment"));
      QCOMPARE(colour_at(*chart, 9.5, 7 * kMiB), user.window.design().colour_of("ahead"));
      QCOMPARE(colour_at(*chart, 2.5, 7 * kMiB), theme().panel);
    }
    QCOMPARE(legend_of(*chart), "augment|ahead|peak 12 MiB|resident 16 MiB|budget 24 MiB");
    user.point_at(user.at(*chart, 7));
    VERIFY_CONTAINS(QString::fromStdString(user.tooltip()).simplified().toStdString(),
                    "■ ahead 8 MiB ■ augment 4 MiB Total 12 MiB");
    VERIFY_CONTAINS(QToolTip::text().toStdString(),
                    user.window.design().colour_of("ahead").name().toStdString());
  }

  void the_axis_has_units_and_stands_at_the_edge_of_the_timelines_plot_at_any_size() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_2, Qt::AltModifier);
    for (int size = 0; size < 3; ++size) {
      QCoreApplication::processEvents();
      auto& chart = *user.find<MemoryChart>();
      const Scale& scale = chart.scale();
      QVERIFY(scale.top >= 24 * kMiB && scale.intervals >= 3);
      // Each tick's mark, just left of the plot.
      const QImage picture = chart.grab().toImage();
      for (int tick = 0; tick <= scale.intervals; ++tick) {
        const QPoint at = chart.position_of(0, scale.top * tick / scale.intervals).toPoint();
        QVERIFY(picture.pixelColor(at - QPoint(3, 0)) == theme().wire ||
                picture.pixelColor(at - QPoint(3, 1)) == theme().wire);
      }
      VERIFY_CONTAINS(to_svg(user.panel().charts_picture()).toStdString(), "20 MiB");
      user.key(Qt::Key_M, Qt::ControlModifier);
    }
  }

  void the_legend_highlights_hides_and_isolates() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_2, Qt::AltModifier);
    QCoreApplication::processEvents();
    auto& chart = *user.find<MemoryChart>();
    const QColor augment = colour_at(chart, 9.5, 2 * kMiB);
    const QColor ahead = colour_at(chart, 9.5, 7 * kMiB);
    user.point_at(entry_of(user, chart, 1));
    QCOMPARE(colour_at(chart, 9.5, 7 * kMiB), ahead);
    QVERIFY(colour_at(chart, 9.5, 2 * kMiB) != augment);

    user.click_at(entry_of(user, chart, 0));
    QCOMPARE(colour_at(chart, 9.5, 2.5 * kMiB), ahead);
    user.key(Qt::Key_1);
    QCOMPARE(colour_at(chart, 9.5, 2 * kMiB), augment);

    QTest::mouseDClick(user.window.windowHandle(), Qt::LeftButton, {}, entry_of(user, chart, 0));
    QCOMPARE(chart.scale().top, 4 * kMiB);
    QCOMPARE(colour_at(chart, 9.5, 3.7 * kMiB), augment);
  }

  void many_maps_get_a_few_distinct_bands_and_each_an_estimate_beside_its_peak() {
    std::string nodes = "headrace: 1\nnodes:\n  m0: {type: range, stop: 40}\n";
    for (int map = 1; map < 25; ++map)
      nodes += fmt::format(
          "  m{}: {{type: map, input: m{}, num_parallel_calls: {}, fn: 'lambda value: ones([20000]) * "
          "sum(value)'}}\n",
          map, map - 1, 2 + map % 2);
    Watcher user(nodes);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.key(Qt::Key_2, Qt::AltModifier);
    QCoreApplication::processEvents();
    auto& chart = *user.find<MemoryChart>();
    for (const ThemeChoice choice : {ThemeChoice::Light, ThemeChoice::Dark}) {
      choose_theme(choice);
      const std::vector<Legend::Entry>& entries = chart.legend().entries();
      QVERIFY(entries.at(6).text.endsWith(" others"));
      for (int one = 0; one < 6; ++one) {
        for (int other = 0; other < one; ++other) {
          const QColor a = entries[one].colour;
          const QColor b = entries[other].colour;
          QVERIFY(std::hypot(a.red() - b.red(), a.green() - b.green(), a.blue() - b.blue()) > 70);
        }
      }
      for (const Legend::Entry& entry : entries) QVERIFY(QRectF(chart.rect()).contains(entry.rect));
    }
    const QRegularExpression both(R"(\nm12\|[\d.]+ [KM]iB\|[\d.]+ [KM]iB\n)");
    QTRY_VERIFY_WITH_TIMEOUT(QString::fromStdString("\n" + rows_of(*user.find<MemoryTable>())).contains(both),
                             60'000);
  }

  void rates_are_in_samples_as_well_as_steps() {
    Report report = batched_run(32, 4);
    report.nodes.back().info.id = "train";
    QCOMPARE(rate_texts(report, 2, 50), (QStringList{"50.0 steps/s", "1,600 samples/s"}));
    QCOMPARE(rate_texts(report, 0, 1600), QStringList{"1,600 samples/s"});
  }

  void the_charts_share_the_timelines_axis_hover_and_selection() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    make_room_for_all_charts(user);
    VERIFY_CONTAINS(caption_of<MemoryChart>(user), "peak 12 MiB");
    VERIFY_CONTAINS(caption_of<ThroughputChart>(user), "9.8 steps/s|at train");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 50% full");

    user.point_at(user.at(user.timeline(), 2));
    QCOMPARE(caption_of<MemoryChart>(user), "5 MiB|resident 16 MiB");
    QCOMPARE(caption_of<ThroughputChart>(user), "10.0 steps/s|at train");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 1 of 4");

    const auto& queues = *user.find<QueueChart>();
    user.drag_in_window(user.at(queues, 6.05), user.at(queues, 8.05));
    VERIFY_CONTAINS(user.details(), "files|20|");
    user.point_at({5, 5});
    QCOMPARE(caption_of<MemoryChart>(user), "up to 12 MiB");
    QCOMPARE(caption_of<QueueChart>(user), "ahead 75% full");
    user.click("files");
    QCOMPARE(caption_of<ThroughputChart>(user), "20.0 samples/s|at files");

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
      make_room_for_all_charts(user);
      QVERIFY(user.find<QueueChart>());
      user.window.findChild<QAction*>("queue_chart")->trigger();
      QVERIFY(!user.find<QueueChart>());
    }
    Watcher user;
    QVERIFY(user.open_made_up_run());
    make_room_for_all_charts(user);
    QVERIFY(user.find<ThroughputChart>() && !user.find<QueueChart>());
  }

  void a_pinned_run_is_compared_with_the_next_on_one_axis() {
    Watcher user;
    QVERIFY(user.open_made_up_run());
    user.key(Qt::Key_B, Qt::ControlModifier);
    VERIFY_CONTAINS(labels_in(user.find<ComparisonFigures>()).toStdString(), "The baseline is pinned.");
    QVERIFY(user.open_made_up_run(0.5));
    const auto& figures = *user.find<ComparisonFigures>();
    VERIFY_CONTAINS(labels_in(&figures).toStdString(), "2.0× faster");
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
    VERIFY_CONTAINS(legend_of(*user.find<MemoryChart>()), "budget");
    user.key(Qt::Key_3, Qt::AltModifier);
    VERIFY_CONTAINS(caption_of<ThroughputChart>(user), "at train");
    VERIFY_CONTAINS(caption_of<QueueChart>(user), "ahead ");
    user.key(Qt::Key_1, Qt::AltModifier);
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
    user.key(Qt::Key_4, Qt::AltModifier);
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
    user.key(Qt::Key_6, Qt::AltModifier);
    QCoreApplication::processEvents();
    click_row(user, *user.find<ProblemList>(), 0);
    QCOMPARE(user.window.design().selected_node(), "first");
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::ChartsTest);
#include "charts_test.moc"
#include "ui/style/picture.h"
