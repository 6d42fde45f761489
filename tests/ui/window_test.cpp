#include <QAccessible>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QSettings>
#include <QTextBlock>
#include <QTextBrowser>
#include <QXmlStreamReader>
#include <array>
#include <cmath>

#include "recording/watching.h"
#include "tests/ui/user.h"
#include "ui/document/spacing.h"
#include "ui/export/export_dialog.h"
#include "ui/run/run_panel.h"
#include "ui/window/manual_window.h"
#include "ui/window/verdict_banner.h"

namespace headrace::ui {
namespace {

constexpr int kPatienceMs = 60'000;

const std::string kNaive =
    "headrace: 1\nnodes:\n  storage: {type: simulated, count: 10, open_ms: 0, read_ms: 20}  # slow\n"
    "  train: {type: consumer, input: storage, step_ms: 15}\n";

void command(User& user, const QString& words) {
  user.press(Qt::Key_K, Qt::ControlModifier);
  QWidget* search = QApplication::activePopupWidget()->focusWidget();
  QTest::keyClicks(search, words);
  QTest::keyClick(search, Qt::Key_Return);
  QCoreApplication::processEvents();
}

void click_item(QListWidget* list, const QString& text) {
  const QListWidgetItem* item = list->findItems(text, Qt::MatchContains).first();
  list->scrollToItem(item);
  QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(item).center());
}

// Exports by that page's button, and gives the file's contents.
std::string exported(User& user, const QString& page, const QString& button, const QString& file) {
  click_item(user.find<ExportDialog>()->findChild<QListWidget*>(), page);
  user.will_answer(user.folder.filePath(file));
  user.click_button(button);
  return QTest::qWaitFor([&] { return !user.read(file).empty(); }, kPatienceMs) ? user.read(file) : "";
}

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

Triple operator*(const Matrix& matrix, const Triple& vector) {
  Triple result{};
  for (int index = 0; index < 9; ++index)
    result[index / 3] += matrix[index / 3][index % 3] * vector[index % 3];
  return result;
}

Triple linear(const QColor& colour) {
  Triple light{colour.redF(), colour.greenF(), colour.blueF()};
  for (double& part : light) part = part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
  return light;
}

// In Oklab, where 0.02 is just noticeable: the least with full sight and with each kind of cone missing, by
// the matrices of Machado, Oliveira and Fernandes (2009).
double least_difference(const QColor& one, const QColor& other) {
  const std::array<Matrix, 4> sights{
      {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
       {{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}}},
       {{{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}},
       {{{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}}}}};
  const auto perceive = [](const Triple& light) {
    Triple cones = Matrix{{{0.412, 0.536, 0.051}, {0.212, 0.681, 0.107}, {0.088, 0.282, 0.630}}} * light;
    for (double& cone : cones) cone = std::cbrt(cone);
    return Matrix{{{0.210, 0.794, -0.004}, {1.978, -2.429, 0.451}, {0.026, 0.783, -0.809}}} * cones;
  };
  double least = 1;
  for (const Matrix& sight : sights) {
    const Triple a = perceive(sight * linear(one));
    const Triple b = perceive(sight * linear(other));
    least = std::min(least, std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
  }
  return least;
}

// As WCAG defines it.
double contrast(const QColor& one, const QColor& other) {
  const auto luminance = [](const QColor& colour) {
    return (Matrix{{{0.2126, 0.7152, 0.0722}}} * linear(colour))[0] + 0.05;
  };
  return std::max(luminance(one) / luminance(other), luminance(other) / luminance(one));
}

}  // namespace

class WindowTest : public QObject {
  Q_OBJECT

 private slots:
  void cleanup() {
    QSettings().clear();
    choose_theme(ThemeChoice::System);
  }

  void one_click_applies_the_fix_and_shows_predicted_beside_measured() {
    User user(kNaive);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QTRY_VERIFY_WITH_TIMEOUT(user.find<QPushButton>("Apply and run"), kPatienceMs);
    VERIFY_CONTAINS(user.banner(), "prefetch");
    user.click_button("Apply and run");
    VERIFY_CONTAINS(user.text(), "type: prefetch");
    VERIFY_CONTAINS(user.text(), "# slow");
    QVERIFY(user.find<RunPanel>()->has_baseline());
    QTRY_COMPARE_WITH_TIMEOUT(user.window.runner().state(), Runner::State::Done, kPatienceMs);
    VERIFY_CONTAINS(user.banner(), "as fast; measured");

    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.text(), kNaive);
    QCOMPARE(user.banner().find("measured"), std::string::npos);
  }

  void an_endless_run_is_stopped_to_find_a_fix_and_an_edit_withdraws_it() {
    User user(
        "headrace: 1\nnodes:\n  storage: {type: simulated, count: 1000000, open_ms: 0, read_ms: 20}\n"
        "  train: {type: consumer, input: storage, step_ms: 15}\n");
    user.click_button("run");
    QTRY_VERIFY_WITH_TIMEOUT(user.find<QPushButton>("Find a fix"), kPatienceMs);
    user.click_button("Find a fix");
    QTRY_VERIFY_WITH_TIMEOUT(user.find<QPushButton>("Apply and run"), kPatienceMs);
    QCOMPARE(user.window.runner().state(), Runner::State::Stopped);
    user.click("train");
    user.type("step_ms", "5");
    QTRY_VERIFY(!user.find<QPushButton>("Apply and run"));
  }

  void the_command_search_reaches_menus_nodes_and_examples() {
    User user(kNaive);
    command(user, "storage go");
    QCOMPARE(user.window.design().selected_node(), "storage");
    command(user, "prefetch");
    QCOMPARE(user.parameter("prefetch", "input"), "storage");
    command(user, "undo");
    QCOMPARE(user.text(), kNaive);
    command(user, "taking turns");
    VERIFY_CONTAINS(user.window.design().title().toStdString(), "Taking turns");
  }

  void the_welcome_page_leads_to_recent_files_and_examples() {
    User user(kNaive);
    command(user, "welcome");
    QVERIFY(!user.find<Canvas>());
    click_item(user.find<QListWidget>("Examples"), "Taking turns");
    QVERIFY(user.find<Canvas>());
    QCOMPARE(user.parameter("storage", "count"), "3");
    command(user, "welcome");
    click_item(user.find<QListWidget>("Recent files and running jobs"), "pipeline.yaml");
    QCOMPARE(user.text(), kNaive);
  }

  void the_exported_command_runs_the_file_whatever_its_name() {
    User user;
    QVERIFY(user.window.open(user.write("it's $(here).yaml", kNaive)));
    user.click("storage");
    user.type("count", "2");
    user.press(Qt::Key_E, Qt::ControlModifier);
    QVERIFY(!user.find<QPushButton>("Copy the command"));
    user.click_button("Save");
    QTRY_VERIFY(user.find<QPushButton>("Copy the command"));
    user.click_button("Copy the command");

    QProcess shell;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PATH", QFileInfo(HEADRACE_CLI).path());
    shell.setProcessEnvironment(environment);
    shell.start("/bin/sh", {"-c", QApplication::clipboard()->text() + " --report -"});
    QVERIFY(shell.waitForFinished());
    VERIFY_CONTAINS(shell.readAllStandardOutput().toStdString(), "\"elements\": 2,");
  }

  void pictures_tables_and_code_are_exported() {
    User user(kNaive);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.press(Qt::Key_E, Qt::ControlModifier);
    for (const QString page : {"graph", "charts"}) {
      const QImage png =
          QImage::fromData(QByteArray::fromStdString(exported(user, page, "Save as PNG…", page + ".png")));
      QVERIFY(png.width() > 600);
      QXmlStreamReader svg(QByteArray::fromStdString(exported(user, page, "Save as SVG…", page + ".svg")));
      QVERIFY(svg.readNextStartElement());
      VERIFY_CONTAINS(svg.readElementText(QXmlStreamReader::IncludeChildElements).toStdString(), "storage");
      QVERIFY(!svg.hasError());
    }
    VERIFY_CONTAINS(exported(user, "Table", "Save as CSV…", "nodes.csv"), "\"storage\",\"simulated\",10,");
    VERIFY_CONTAINS(exported(user, "tf.data", "Export…", "code.py"), "tf.data");
    QTRY_VERIFY(user.find<QPlainTextEdit>("Command"));
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("Command")->toPlainText().toStdString(), "code.py");
  }

  void an_export_outlasts_an_edit() {
    User user(kNaive);
    user.press(Qt::Key_E, Qt::ControlModifier);
    click_item(user.find<ExportDialog>()->findChild<QListWidget*>(), "tf.data");
    user.will_answer(user.folder.filePath("code.py"));
    user.find<QPushButton>("Export…")->click();
    // Only the click is handled, so that the export's result is still to come.
    QCoreApplication::sendPostedEvents(user.find<ExportDialog>(), QEvent::MetaCall);
    user.window.design().edit(
        "edit", [](Document& document) { document.set_parameter("storage", "count", Value::scalar("2")); });
    QTRY_VERIFY(user.find<QPlainTextEdit>("Command"));
    VERIFY_CONTAINS(user.read("code.py"), "tf.data");
  }

  void a_background_job_may_throw() {
    QTest::ignoreMessage(QtWarningMsg, "A background job failed: std::bad_alloc");
    BackgroundTask task;
    bool has_begun = false;
    task.start([&](const std::stop_token& /*stop*/, const BackgroundTask::Reply& reply) {
      reply([&] { has_begun = true; });
      throw std::bad_alloc();
    });
    QTRY_VERIFY(has_begun);
  }

  void a_trace_opens_with_the_pipeline_as_it_ran() {
    User user;
    const QString trace = user.folder.filePath("run.json");
    QCOMPARE(QProcess::execute(HEADRACE_CLI, {"run", user.write("p.yaml", kNaive), "--set", "storage.count=4",
                                              "--trace", trace}),
             0);
    QVERIFY(user.window.open(trace));
    QTRY_COMPARE(user.window.runner().report().elements, 4);
    QCOMPARE(user.parameter("storage", "count"), "4");
    QCOMPARE(user.window.design().title(), "p.yaml as it ran");
    QVERIFY(user.wait_for_check());
    VERIFY_CONTAINS(user.banner(), user.window.runner().report().verdict);

    user.will_answer("OK");
    user.window.open(user.write("cut.json", user.read("run.json").substr(0, 500)));
    QTRY_COMPARE(user.messages.size(), 1);
    VERIFY_CONTAINS(user.messages.last().toStdString(), "cut short");
  }

  void a_job_is_watched_and_goes_on_afterwards() {
    User user;
    QProcess job;
    job.start(HEADRACE_CLI, {"run", user.write("job.yaml", kNaive), "--epochs", "100000", "--watch"});
    QVERIFY(QTest::qWaitFor([&] { return job.readAllStandardError().contains("socket"); }, kPatienceMs));
    command(user, QString("job.yaml %1").arg(job.processId()));
    QTRY_VERIFY_WITH_TIMEOUT(user.window.runner().report().epoch > 1, kPatienceMs);
    QCOMPARE(user.window.design().title(), "job.yaml");
    VERIFY_CONTAINS(user.banner(), "storage limits");
    user.click_button("run");
    QTRY_COMPARE(user.window.runner().state(), Runner::State::Stopped);

    const int64_t seen = user.window.runner().report().elements;
    command(user, QString("job.yaml %1").arg(job.processId()));
    QTRY_VERIFY_WITH_TIMEOUT(user.window.runner().report().elements > seen, kPatienceMs);
    job.kill();
    QTRY_COMPARE(user.window.runner().state(), Runner::State::Stopped);
    QVERIFY(user.window.runner().profile() != nullptr);
    QVERIFY(job.state() == QProcess::NotRunning || job.waitForFinished());
  }

  void saving_under_another_name_keeps_the_verdict() {
    User user(kNaive);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.will_answer(user.folder.filePath("other.yaml"));
    user.press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.window.design().title(), "other.yaml");
    VERIFY_CONTAINS(user.banner(), "storage limits");
  }

  void a_file_that_changes_under_unsaved_edits_is_offered_at_once() {
    User user(kNaive);
    user.click("storage");
    user.type("count", "2");
    QTest::qWait(20);  // files' times are coarse
    user.write("pipeline.yaml", kNaive + "seed: 7\n");
    QTRY_VERIFY(user.find<Banner>("conflict"));
    QCOMPARE(user.parameter("storage", "count"), "2");
    user.click_button("Reload");
    QCOMPARE(user.text(), kNaive + "seed: 7\n");
    QVERIFY(!user.find<Banner>("conflict"));
  }

  void both_themes_are_legible_to_colour_blind_users() {
    User user(kNaive);
    for (const bool dark : {true, false}) {
      command(user, dark ? "theme dark" : "theme light");
      const Theme& colours = theme();
      QCOMPARE(colours.dark, dark);
      QCOMPARE(user.canvas().grab().toImage().pixelColor(1, 1).lightness() < 128, dark);
      QCOMPARE(user.card("storage").colour, family_colour(NodeFamily::Source));
      for (const QColor& ink :
           {colours.text, colours.muted, colours.accent, colours.good, colours.warning, colours.error}) {
        for (const QColor& paper : {colours.canvas, colours.panel, colours.card})
          QVERIFY2(contrast(ink, paper) >= 4.5, qPrintable(ink.name()));
      }
      for (int one = 0; one <= static_cast<int>(NodeFamily::Output); ++one) {
        const QColor colour = family_colour(static_cast<NodeFamily>(one));
        QVERIFY2(contrast(colour, colours.panel) >= 3, qPrintable(colour.name()));
        for (int other = 0; other < one; ++other)
          QVERIFY2(least_difference(colour, family_colour(static_cast<NodeFamily>(other))) > 0.08,
                   qPrintable(colour.name()));
      }
    }
  }

  void all_that_takes_the_keyboard_has_a_name_and_the_window_fits_a_small_screen() {
    User user(kNaive + "  twice: {type: map, input: storage, fn: 'lambda value: value'}\noutput: train\n");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    user.press(Qt::Key_E, Qt::ControlModifier);
    QStringList nameless;
    for (const Selection& selection : {Selection(), Selection{"twice"}, Selection{"storage"}}) {
      user.window.design().select(selection);
      QCoreApplication::processEvents();
      for (QWidget* widget : user.window.findChildren<QWidget*>()) {
        if (!widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 || widget->focusProxy())
          continue;
        if (QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
          nameless << widget->metaObject()->className() + (' ' + widget->objectName());
      }
      const QSize least = user.window.minimumSizeHint();
      QVERIFY(least.width() <= 1366 && least.height() <= 700);
    }
    QCOMPARE(nameless.join(", "), "");
  }

  void a_run_that_failed_or_is_of_an_older_graph_has_no_verdict() {
    User user(kNaive);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QVERIFY(user.card("storage").bottleneck);
    user.click("train");
    user.type("step_ms", "1");
    QVERIFY(!user.card("storage").bottleneck && !user.card("storage").figures);

    User failing(kNaive +
                 "  wrong: {type: map, input: storage, fn: \"def f(value):\\n assert value < 0, 'no "
                 "`good`'\\n return value\"}\noutput: wrong\n");
    QCOMPARE(failing.run_to_end(), Runner::State::Failed);
    QVERIFY(std::ranges::none_of(failing.canvas().scene().cards(), &Card::bottleneck));
    VERIFY_CONTAINS(failing.banner(), "no ‘good’");
  }

  void a_fix_that_reorders_moves_the_cards() {
    User user(R"(headrace: 1
nodes:
  rows: {type: range, stop: 12}
  mixed: {type: shuffle, input: rows, buffer_size: all}
  slow: {type: map, input: mixed, fn: "def f(value):\n sleep(20)\n return value", num_parallel_calls: 1}
  train: {type: consumer, input: slow, step_ms: 1, epochs: 4}
layout: {rows: [0, 0], mixed: [310, 0], slow: [640, 0], train: [990, 0]}
)");
    Design& design = user.window.design();
    design.edit("apply the fix", [&design](Document& document) {
      document.set_parameter("slow", "input", Value::scalar("rows"));
      document.add_node("kept", "cache");
      document.set_parameter("kept", "input", Value::scalar("slow"));
      document.set_parameter("mixed", "input", Value::scalar("kept"));
      document.set_parameter("train", "input", Value::scalar("mixed"));
      follow_new_order(design, document);
    });
    for (const Link& link : user.canvas().scene().links())
      QVERIFY2(user.card(link.wire.from).rect.right() < user.card(link.wire.to).rect.left(),
               link.wire.from.c_str());
  }

  void run_offers_each_of_two_chains() {
    User user("headrace: 1\nnodes:\n  few: {type: range, stop: 3}\n  many: {type: range, stop: 7}\n");
    QVERIFY(user.window.checker().problems().empty());
    for (const auto& [button, chain, elements] : {std::tuple("run", 1, 7), std::tuple("chains", 0, 3)}) {
      user.click_button(button);
      auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
      QVERIFY(menu && menu->actions().size() == 2);
      click_entry(*menu, menu->actions()[chain]);
      QTRY_COMPARE(user.window.runner().state(), Runner::State::Done);
      QCOMPARE(user.window.runner().report().elements, elements);
    }
    VERIFY_CONTAINS(user.text(), "output: few");
  }

  void help_opens_the_manual_at_the_built_ins_and_follows_its_links() {
    User user;
    command(user, "built-in functions");
    auto* page = user.find<QTextBrowser>();
    VERIFY_CONTAINS(page->toPlainText().toStdString(), "random_resized_crop");
    emit page->anchorClicked(QUrl("nodes.md#interleave"));
    QCOMPARE(page->textCursor().block().text(), "interleave");
    QTest::keyClicks(user.find<ManualWindow>()->findChild<QLineEdit*>(), "qt charts");
    QCOMPARE(page->textCursor().selectedText(), "Qt Charts");
  }

  void a_chosen_row_stays_legible_under_the_pointer() {
    choose_theme(ThemeChoice::Light);
    User user(kNaive);
    user.press(Qt::Key_E, Qt::ControlModifier);
    auto* list = user.find<ExportDialog>()->findChild<QListWidget*>();
    const QRect row = list->visualItemRect(list->item(0));
    QTest::mouseMove(list->window()->windowHandle(), list->viewport()->mapTo(list->window(), row.center()));
    const QImage picture = list->viewport()->grab(row).toImage();
    double most = 0;
    for (int x = 0; x < picture.width(); ++x)
      most = std::max(most, contrast(picture.pixelColor(x, picture.height() / 2), picture.pixelColor(2, 2)));
    QVERIFY(most >= 4.5);
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::WindowTest);
#include "window_test.moc"
