#include <QAbstractSpinBox>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QProcess>
#include <QPushButton>
#include <QSlider>

#include "tests/support/scratch.h"
#include "tests/ui/user.h"
#include "ui/canvas/palette.h"
#include "ui/preview/preview.h"

namespace headrace::ui {
namespace {

constexpr int kPatienceMs = 60'000;

// Two tar files of three samples each, whose photos differ in size.
void write_shards(const User& user) {
  for (const QString shard : {"0", "1"}) {
    QStringList members;
    for (int sample = 0; sample < 3; ++sample) {
      const QString key = shard + QString::number(sample);
      user.write("loose/" + key + ".bmp", testing::grey_bmp(30 + sample, 20, 100));
      user.write("loose/" + key + ".cls", std::to_string(sample));
      members << key + ".bmp" << key + ".cls";
    }
    const QString tar = user.write("shards/train-" + shard + ".tar", "");
    if (QProcess::execute("tar", QStringList{"-cf", tar, "-C", user.folder.filePath("loose")} + members) != 0)
      qFatal("tar failed");
  }
}

void append(User& user, const QString& title) {
  user.canvas().setFocus();
  user.press(Qt::Key_A);
  QTest::keyClicks(QApplication::activePopupWidget()->focusWidget(), title);
  QTest::keyClick(QApplication::activePopupWidget()->focusWidget(), Qt::Key_Return);
}

void choose_in(QMenu* menu, const QString& text) {
  for (QAction* action : menu->actions()) {
    if (action->text() == text) return action->trigger();
  }
  qFatal("the menu has no %s", qPrintable(text));
}

void ask_for_statistics(User& user, const QString& node) {
  QMenu* sources = user.find<QPushButton>("load variable")->menu();
  emit sources->aboutToShow();
  choose_in(sources->actions().last()->menu(), node);
}

}  // namespace

class BuildingTest : public QObject {
  Q_OBJECT

 private slots:
  void tar_shards_go_through_the_main_nodes_with_nothing_typed() {
    User user;
    write_shards(user);
    QCOMPARE(user.drag_from_palette("Sharded files", {150, 100}), "shards");
    QCOMPARE(user.parameter("reader", "path"), "\"${item.path}\"");
    User::drop(user.folder.filePath("shards"), user.canvas(), user.centre("shards"));
    QTRY_COMPARE(user.card("interleave").fields, (QStringList{"key: bytes", "bmp: bytes", "cls: bytes"}));

    user.click("interleave");
    for (const char* title : {"Resize photos", "Cache", "Batch", "Prefetch"}) append(user, title);
    QTRY_COMPARE(user.card("prefetch").fields,
                 (QStringList{"image: float32[?,224,224,3]", "label: int64[?]", "key: bytes[?]"}));
    QCOMPARE(user.card("center").steps, "decode_image › resize › center_crop › normalize");
    QTRY_VERIFY_WITH_TIMEOUT(
        !user.card("reader").thumbnail.isNull() && !user.card("batch").thumbnail.isNull(), kPatienceMs);
    QCOMPARE(user.card("batch").thumbnail.pixelColor(5, 5), QColor(100, 100, 100));
    QVERIFY(user.card("shards").thumbnail.isNull());
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QCOMPARE(user.window.runner().report().nodes.at(3).elements, 6);
  }

  void the_reader_of_sharded_files_follows_their_kind() {
    User user;
    user.write("parts/a.csv", "x\n1\n");
    user.drag_from_palette("Sharded files", {150, 100});
    user.type("pattern", user.folder.filePath("parts/*.csv"));
    QTRY_COMPARE(user.card("interleave").fields, QStringList{"x: int64"});
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.parameter("reader", "type"), "webdataset");
    QCOMPARE(user.parameter("shards", "pattern"), "");
  }

  void wiring_a_reader_to_each_names_the_items_own_field() {
    User user(
        "headrace: 1\nnodes:\n  list: {type: values, fields: {file: [a.csv]}}\n  mixed: {type: interleave, "
        "input: list}\n");
    user.write("a.csv", "x\n1\n");
    const std::string reader = user.drag_from_palette("CSV file", {150, 450});
    user.drag(user.output(reader), user.input("mixed", "each"));
    QTRY_COMPARE(user.card("mixed").fields, QStringList{"x: int64"});
    QCOMPARE(user.parameter(reader, "path"), "\"${item.file}\"");
  }

  void a_ready_made_map_fits_its_input_until_it_is_edited() {
    User user(
        "headrace: 1\nnodes:\n  a: {type: values, fields: {'image/encoded': [x], 'image/filename': [y]}}\n  "
        "b: {type: values, fields: {path: [x]}}\n"
        "  c: {type: values, fields: {png: [x]}}\n");
    const std::string map = user.drag_from_palette("Augment photos", {700, 60});
    const auto function = [&] { return user.window.design().document().parameter(map, "fn")->text; };
    for (const auto& [input, reading] : {std::pair("a", "decode_image(rest[\"image/encoded\"])"),
                                         std::pair("b", "read_file(rest[\"path\"])")}) {
      user.drag(user.output(input), user.input(map));
      QTRY_VERIFY(function().find(reading) != std::string::npos);
      QTRY_VERIFY(user.card(map).fields.contains("image: float32[224,224,3]"));
    }
    user.click(map);
    user.type("fn", "def augment(path): return path");
    const std::string own = function();
    user.drag(user.output("c"), user.input(map));
    QVERIFY(user.wait_for_check());
    QCOMPARE(function(), own);
  }

  void the_main_kinds_are_in_sight_and_dataset_asks_which() {
    User user;
    const auto* list = user.find<Palette>()->findChild<QListWidget*>();
    for (const char* title : {"Dataset…", "Interleave", "Map", "Batch", "Cache", "Prefetch"})
      QVERIFY(list->visualItemRect(list->findItems(title, Qt::MatchExactly).first()).bottom() < 220);
    user.drag_from_palette("Dataset…", {200, 200});
    QTest::keyClicks(QApplication::activePopupWidget()->focusWidget(), "parq\r");
    QCOMPARE(user.parameter("parquet", "type"), "parquet");
  }

  void a_fresh_node_invites_once_and_is_an_error_only_when_run() {
    User user;
    const std::string id = user.drag_from_palette("Image folder", {200, 200});
    QTRY_VERIFY(!user.card(id).prompt.isEmpty());
    QTRY_VERIFY(user.find<Preview>()->up_to_date());
    QVERIFY(user.window.checker().problems().empty() && user.card(id).problem.isEmpty());
    for (const QLabel* label : user.window.findChildren<QLabel*>())
      QVERIFY2(!label->isVisible() || label->property("role") != "error", qPrintable(label->text()));
    QCOMPARE(user.run_to_end(), Runner::State::Refused);
    VERIFY_CONTAINS(user.banner(), "path");
  }

  void numbers_step_and_slide_and_choices_drop_down() {
    User user(
        "headrace: 1\nvariables: {size: 4}\nnodes:\n  rows: {type: range, stop: 5}\n  same: {type: map, "
        "input: rows, fn: 'lambda x: x * 2'}\n"
        "  groups: {type: batch, input: same, batch_size: 2}\n");
    QCOMPARE(user.card("same").steps, "x * 2");
    user.click("groups");
    QCoreApplication::processEvents();
    auto* box = user.find<QAbstractSpinBox>("batch_size");
    box->setFocus();
    for (int step = 0; step < 3; ++step) QTest::keyClick(box, Qt::Key_Down);
    QCOMPARE(user.parameter("groups", "batch_size"), "1");
    auto* slider = user.find<QSlider>("batch_size slider");
    QTest::mousePress(slider, Qt::LeftButton, {}, {5, slider->height() / 2});
    QTest::mouseMove(slider, {slider->width() + 20, 5});
    QTest::mouseRelease(slider, Qt::LeftButton, {}, {slider->width() + 20, 5});
    QCOMPARE(user.parameter("groups", "batch_size"), "16384");
    user.type("batch_size", "${size}");
    QTest::keyClick(box, Qt::Key_Up);
    QCOMPARE(user.parameter("groups", "batch_size"), "\"${size}\"");

    user.click("same");
    QCoreApplication::processEvents();
    user.find<QComboBox>("on_error")->setFocus();
    user.press(Qt::Key_Down);
    QCOMPARE(user.parameter("same", "on_error"), "skip");
    user.press(Qt::Key_Up);
    QCOMPARE(user.parameter("same", "on_error"), "");
  }

  void several_nodes_are_edited_at_once() {
    const std::string text =
        "headrace: 1\nnodes:\n  rows: {type: range, stop: 5}\n  a: {type: map, input: rows, fn: 'lambda x: "
        "x', num_parallel_calls: 2}\n"
        "  b: {type: map, input: a, fn: 'lambda x: x'}\n";
    User user(text);
    user.click("a");
    QTest::mouseClick(&user.canvas(), Qt::LeftButton, Qt::ShiftModifier, user.centre("b"));
    QCoreApplication::processEvents();
    QCOMPARE(user.find<QAbstractSpinBox>("num_parallel_calls")->findChild<QLineEdit*>()->placeholderText(),
             "mixed");
    user.type("num_parallel_calls", "12");
    QCOMPARE(user.parameter("a", "num_parallel_calls") + user.parameter("b", "num_parallel_calls"), "1212");
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.text(), text);
  }

  void statistics_become_a_variable_only_once_they_are_there() {
    const std::string text =
        "headrace: 1\nnodes:\n  rows: {type: range, stop: 5}\n  again: {type: repeat, input: rows}\n";
    User user(text);
    user.will_answer("OK");
    ask_for_statistics(user, "again");
    QTRY_COMPARE(user.messages.size(), 1);
    QCOMPARE(user.text(), text);

    ask_for_statistics(user, "rows");
    QTRY_VERIFY(user.text().find("stats.json") != std::string::npos);
    VERIFY_CONTAINS(user.read("stats.json"), "headrace_stats");
    QVERIFY(user.wait_for_check());
    QVERIFY(user.window.checker().problems().empty());
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::BuildingTest);
#include "building_test.moc"
