#include <QAction>
#include <QProcess>
#include <QPushButton>
#include <QTcpServer>
#include <QTcpSocket>

#include "tests/ui/user.h"
#include "ui/document/recovery.h"
#include "ui/window/banner.h"

namespace headrace::ui {
namespace {

const std::string kPipeline = "headrace: 1\nnodes:\n  numbers: {type: range, stop: 10}  # ten\n";

void edit(User& user) {
  user.click("numbers");
  user.type("stop", "77");
}

QStringList copies() { return QDir(Recovery::folder()).entryList({"*.json"}); }

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

 private slots:
  void init() { QDir(Recovery::folder()).removeRecursively(); }

  void everything_that_would_drop_changes_asks_first() {
    User user(kPipeline);
    edit(user);
    const std::string edited = user.text();
    for (int question = 0; question < 4; ++question) user.will_answer("Cancel");
    QVERIFY(!user.window.close());
    user.press(Qt::Key_N, Qt::ControlModifier);
    user.press(Qt::Key_O, Qt::ControlModifier);
    user.window.findChild<QAction*>("guide_naive")->trigger();
    QCOMPARE(user.messages.filter("Save the changes to pipeline.yaml?").size(), 4);
    QCOMPARE(user.text(), edited);

    user.will_answer("Save");
    QVERIFY(user.window.close());
    QCOMPARE(user.read("pipeline.yaml"), edited);
  }

  void the_network_is_reached_only_once_that_is_allowed_for_this_document() {
    QTcpServer server;
    QVERIFY(server.listen(QHostAddress::LocalHost));
    int connections = 0;
    connect(&server, &QTcpServer::newConnection, [&] {
      ++connections;
      QTcpSocket* socket = server.nextPendingConnection();
      connect(socket, &QTcpSocket::readyRead, [socket] {
        socket->readAll();
        socket->write("HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nx\n1\n2\n");
        socket->disconnectFromHost();
      });
    });
    const std::string pipeline =
        fmt::format("headrace: 1\nnodes:\n  rows: {{type: csv, path: 'http://127.0.0.1:{}/a.csv'}}\n",
                    server.serverPort());
    User user(pipeline);
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.run_to_end(), Runner::State::Refused);
    QCOMPARE(connections, 0);

    user.click_button("Allow network");
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QCOMPARE(user.window.runner().report().elements, 2);

    QVERIFY(user.window.open(user.write("other.yaml", pipeline)));
    QTRY_VERIFY(user.find<QPushButton>("Allow network"));
  }

  void cancelling_the_save_of_an_untitled_design_keeps_it_open() {
    User user;
    user.drag_from_palette("Range", {200, 100});
    user.will_answer("Save");
    user.will_answer("Cancel");
    QVERIFY(!user.window.close());
    QVERIFY(user.window.isWindowModified());
  }

  void a_failed_save_says_why_and_keeps_the_window() {
    User user;
    QVERIFY(user.window.open(user.write("gone/pipeline.yaml", kPipeline)));
    edit(user);
    QVERIFY(QDir(user.folder.filePath("gone")).removeRecursively());
    user.write("gone", "a file, where the folder was");
    user.will_answer("Save");
    user.will_answer("OK");
    QVERIFY(!user.window.close());
    VERIFY_CONTAINS(user.messages.last().toStdString(), "gone/pipeline.yaml");
    QVERIFY(user.window.isWindowModified());
  }

  void a_file_that_does_not_parse_is_explained_and_replaces_nothing() {
    User user(kPipeline);
    user.will_answer("OK");
    QVERIFY(!user.window.open(user.write("bad.yaml", "headrace: 1\nnodes:\n  a: b: c\n")));
    VERIFY_CONTAINS(user.messages.last().toStdString(), "Line 3");
    QCOMPARE(user.text(), kPipeline);
  }

  void a_file_too_large_to_draw_is_refused() {
    User user(kPipeline);
    std::string large = kPipeline;
    for (size_t node = 0; node < kMaxDrawnNodes; ++node) large += "  n" + std::to_string(node) + ": {}\n";
    user.will_answer("OK");
    QVERIFY(!user.window.open(user.write("large.yaml", large)));
    VERIFY_CONTAINS(user.messages.last().toStdString(), "2001 nodes");
    QCOMPARE(user.text(), kPipeline);
  }

  void a_wrong_file_still_opens_with_its_problems_and_saves_unchanged() {
    const std::string wrong =
        "headrace: 1\nnodes:\n  a: {type: from_the_future, input: b}\n  b: {type: take, input: a, count: "
        "[1]}\n"
        "  c: 5\n  d: {type: zip, inputs: [a, missing, d]}\nlayout: {a: [.nan, 1e300], b: no}\n";
    User user(wrong);
    VERIFY_CONTAINS(user.card("a").problem.toStdString(), "from_the_future");
    for (int node = 0; node < 4; ++node) user.press(Qt::Key_Right);
    QCOMPARE(user.run_to_end(), Runner::State::Refused);
    user.press(Qt::Key_S, Qt::ControlModifier);
    QCOMPARE(user.read("pipeline.yaml"), wrong);
  }

  void after_save_as_paths_name_the_same_data_even_in_undone_steps() {
    User user("headrace: 1\nnodes:\n  files: {type: image_folder, path: photos}\n");
    user.write("elsewhere/placeholder", "");
    user.click("files");
    user.type("note", "hello");
    user.will_answer(user.folder.filePath("elsewhere/moved.yaml"));
    user.press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
    VERIFY_CONTAINS(user.read("elsewhere/moved.yaml"), "../photos");
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.parameter("files", "note"), "");
    QCOMPARE(user.parameter("files", "path"), "../photos");
    QCOMPARE(user.window.design().title(), "moved.yaml");
  }

  void another_programs_changes_are_taken_up_or_asked_about_data() {
    QTest::addColumn<int>("seconds");
    QTest::newRow("edited") << 10;
    QTest::newRow("put back from a backup") << -3600;
  }

  void another_programs_changes_are_taken_up_or_asked_about() {
    QFETCH(const int, seconds);
    User user(kPipeline);
    const auto change_elsewhere = [&user](const std::string& text, int seconds_later) {
      QFile file(user.write("pipeline.yaml", text));
      QVERIFY(file.open(QIODevice::ReadWrite));
      file.setFileTime(QDateTime::currentDateTime().addSecs(seconds_later), QFile::FileModificationTime);
      QEvent activation(QEvent::ActivationChange);
      QCoreApplication::sendEvent(&user.window, &activation);
    };
    change_elsewhere(kPipeline + "seed: 1\n", seconds);
    VERIFY_CONTAINS(user.text(), "seed: 1");
    edit(user);
    change_elsewhere(kPipeline + "seed: 2\n", 2 * seconds);
    user.will_answer("Cancel");
    user.press(Qt::Key_S, Qt::ControlModifier);
    VERIFY_CONTAINS(user.text(), "stop: 77");
    VERIFY_CONTAINS(user.read("pipeline.yaml"), "seed: 2");
  }

  void a_dropped_folder_becomes_a_source() {
    User user;
    user.write("my photos, 2/one.jpg", "never read by a check");
    User::drop(user.folder.filePath("my photos, 2"), user.window, {400, 200});
    QTRY_VERIFY(user.window.isWindowModified());
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.card("image_folder").count, "1 element");
  }

  // Run in a process of its own by the test below.
  void edits_until_killed() {
    if (!qEnvironmentVariableIsSet("HEADRACE_TEST_DATA_HOME"))
      QSKIP("it is the other window of the next test");
    qputenv("XDG_DATA_HOME", qgetenv("HEADRACE_TEST_DATA_HOME"));
    User user(kPipeline);
    edit(user);
    user.folder.remove();
    QTest::qWait(60'000);
  }

  void work_comes_back_after_a_kill_but_not_while_its_window_lives() {
    QProcess other;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("HEADRACE_TEST_DATA_HOME", qEnvironmentVariable("XDG_DATA_HOME"));
    other.setProcessEnvironment(environment);
    other.start(QCoreApplication::applicationFilePath(), {"files_test", "edits_until_killed"});
    QTRY_COMPARE_WITH_TIMEOUT(copies().size(), 1, 30'000);
    QVERIFY(!User().find<Banner>("recovery"));
    other.kill();
    QVERIFY(other.waitForFinished());

    User user;
    QVERIFY(user.find<Banner>("recovery"));
    user.click_button("Restore");
    VERIFY_CONTAINS(user.text(), "stop: 77}  # ten");
    QCOMPARE(user.window.design().title(), "pipeline.yaml");
    QVERIFY(user.window.isWindowModified());
    QCOMPARE(copies().size(), 1);
    user.will_answer("Don't save");
    QVERIFY(user.window.close());
    QVERIFY(copies().empty());
  }

  void a_copy_of_version_1_is_restored() {
    QDir().mkpath(Recovery::folder());
    QVERIFY(QFile::copy(HEADRACE_SOURCE_DIR "/tests/ui/version_1.recovery.json",
                        Recovery::folder() + "/old.json"));
    User user;
    user.click_button("Restore");
    QCOMPARE(user.window.design().title(), "Numbers");
    VERIFY_CONTAINS(user.text(), "stop: 77}  # kept");
  }

  void saving_removes_the_copy_and_copies_from_later_versions_are_left_alone() {
    QDir().mkpath(Recovery::folder());
    QFile later(Recovery::folder() + "/later.json");
    QVERIFY(later.open(QIODevice::WriteOnly));
    later.write(R"({"version": 2, "text": "headrace: 1"})");
    later.close();
    User user(kPipeline);
    QVERIFY(!user.find<Banner>("recovery"));
    edit(user);
    QTRY_COMPARE(copies().size(), 2);
    user.press(Qt::Key_S, Qt::ControlModifier);
    QCOMPARE(copies(), QStringList{"later.json"});
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::FilesTest);
#include "files_test.moc"
