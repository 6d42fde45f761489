#include <QCryptographicHash>
#include <QLabel>
#include <QProcess>
#include <QStandardPaths>
#include "ui/run/history_table.h"

#include "recording/straggler.h"
#include "recording/watching.h"
#include "tests/ui/watcher.h"
#include "ui/run/comparison_figures.h"

namespace headrace::ui {
namespace {

// Element 5, which rank 1 of 2 gets, is slow; and with `all`, each of that rank's is.
std::string job(bool all) {
  return fmt::format(R"(headrace: 1
nodes:
  numbers: {{type: range, stop: 12}}
  mine: {{type: shard, input: numbers}}
  load:
    type: map
    input: mine
    num_parallel_calls: 1
    fn: |
      def load(value):
          sleep(80 if value {} else 0)
          return value
  train: {{type: consumer, input: load, step_ms: 5}}
)",
                     all ? "% 2 == 1" : "== 5");
}

Report run_of(double seconds, double waited = 0, int64_t rank = 0) {
  return {.elements = 100,
          .seconds = seconds,
          .consumer_wait_seconds = waited,
          .nodes = {{{.is_consumer = true}}},
          .rank = rank};
}

}  // namespace

class HistoryTest : public QObject {
  Q_OBJECT

 private slots:
  void each_run_is_listed_with_its_changes_and_outlasts_the_window() {
    Watcher user(job(false));
    for (int run = 0; run < 2; ++run) QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.click("numbers");
    user.type("stop", "14\n");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.press(Qt::Key_S, Qt::ControlModifier);

    Watcher later;
    later.window.open(user.folder.filePath("pipeline.yaml"));
    QCOMPARE(later.run_to_end(), Runner::State::Done);
    later.press(Qt::Key_8, Qt::AltModifier);
    auto* table = later.find<HistoryTable>();
    QStringList changes;
    for (int row = 0; row < table->topLevelItemCount(); ++row) changes << table->topLevelItem(row)->text(6);
    QCOMPARE(changes, QStringList({"nothing", "stop of numbers: 12 → 14", "nothing", ""}));
    table->setCurrentItem(table->topLevelItem(3));
    QTest::keyClick(table, Qt::Key_Return);
    QTRY_VERIFY(later.find<ComparisonFigures>());
    VERIFY_CONTAINS(rows_of(*later.find<ComparisonFigures>()), "Elements|12|14");
  }

  void a_history_of_version_1_is_read() {
    Watcher user;
    const QString file = user.write("old.yaml", job(false));
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/runs/";
    const QString name = QCryptographicHash::hash(file.toUtf8(), QCryptographicHash::Sha256).toHex().left(24);
    QDir().mkpath(folder);
    QVERIFY(QFile::copy(HEADRACE_SOURCE_DIR "/tests/ui/version_1.history.json", folder + name + ".json"));
    user.window.open(file);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.press(Qt::Key_8, Qt::AltModifier);
    QCOMPARE(user.find<HistoryTable>()->topLevelItemCount(), 3);
    VERIFY_CONTAINS(user.find<HistoryTable>()->topLevelItem(0)->text(6).toStdString(), "added numbers");
  }

  void a_difference_within_the_noise_is_called_that() {
    QCOMPARE(compare_runs(run_of(1), run_of(1.27), {true, 0.35}).headline,
             "The file has not changed, and the difference is within the noise.");
    QCOMPARE(compare_runs(run_of(1), run_of(1.27), {false, 0.08}).headline,
             "This run is 1.27× slower than the baseline.");
    VERIFY_CONTAINS(compare_runs(run_of(3), run_of(1), {true, 0.35}).headline.toStdString(),
                    "3.0× faster than the baseline, with the same file");
    QVERIFY(least_noise(run_of(0.2), run_of(0.2)) > 3 * least_noise(run_of(60), run_of(60)));
  }

  void a_slow_span_names_its_record() {
    Watcher user(job(false));
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    const SlowCall& slowest = user.window.runner().report().nodes.at(2).slowest.at(0);
    user.click_at(user.at((slowest.begin + slowest.end) / 2, 2));
    VERIFY_CONTAINS(user.details(), "It worked on numbers element 5.");
  }

  void the_straggler_is_the_rank_that_waits() {
    const Report quick = run_of(10, 0.1);
    const Report alike = run_of(10, 0.6, 1);
    const Report starved = run_of(10, 4, 2);
    QCOMPARE(find_straggler(std::array{&quick, &alike}).place, -1);
    QCOMPARE(find_straggler(std::array{&quick, &starved, &alike}).place, 1);
  }

  void watching_one_rank_shows_them_all() {
    Watcher user;
    const QString file = user.write("job.yaml", job(true));
    std::array<QProcess, 2> ranks;
    for (int rank = 0; rank < 2; ++rank)
      ranks[rank].start(HEADRACE_CLI,
                        {"run", file, "--watch", "--epochs", "1000", "--rank", QString("%1/2").arg(rank)});
    const auto own_jobs = [] {
      std::vector<WatchedJob> jobs = watched_jobs();
      std::erase_if(jobs, [](const WatchedJob& each) {
        return !each.socket_path.starts_with(qgetenv("XDG_RUNTIME_DIR").toStdString());
      });
      return jobs;
    };
    QTRY_COMPARE(own_jobs().size(), 2);
    user.window.watch(own_jobs().front());
    user.press(Qt::Key_9, Qt::AltModifier);
    QTRY_VERIFY_WITH_TIMEOUT(
        user.find<QLabel>("straggler") &&
            user.find<QLabel>("straggler")->text().startsWith("Rank 1 is the straggler: it waits"),
        20'000);
    for (QProcess& rank : ranks) {
      rank.terminate();
      QVERIFY(rank.waitForFinished());
    }
  }

  void the_ranks_traces_open_together() {
    Watcher user;
    const QString file = user.write("job.yaml", job(true));
    for (const QString rank : {"0", "1"})
      QCOMPARE(QProcess::execute(HEADRACE_CLI, {"run", file, "--rank", rank + "/2", "--trace",
                                                user.folder.filePath(rank + ".json")}),
               0);
    QDir::setCurrent(user.folder.path());
    user.will_answer("\"0.json\" \"1.json\"");
    user.press(Qt::Key_R, Qt::AltModifier);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_K);
    QTRY_VERIFY(user.find<QLabel>("straggler") &&
                user.find<QLabel>("straggler")->text().startsWith("Rank 1 is the straggler"));
    auto* lanes = user.window.findChildren<Track*>().back();
    for (Track* track : user.window.findChildren<Track*>())
      lanes = track->accessibleName() == "Each rank's steps" ? track : lanes;
    QTest::mouseClick(lanes, Qt::LeftButton, {}, {400, 50});
    QTRY_COMPARE(user.window.runner().report().rank, 1);
    QDir::setCurrent(QDir::tempPath());
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::HistoryTest);
#include "history_test.moc"
