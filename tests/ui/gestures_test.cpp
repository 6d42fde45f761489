#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QUndoStack>

#include "tests/ui/user.h"
#include "ui/document/notes.h"

namespace headrace::ui {
namespace {

const std::string kChain = R"(headrace: 1
nodes:
  numbers: {type: range, stop: 10}
  first: {type: take, input: numbers, count: 8}
  batches: {type: batch, input: first, batch_size: 2}
  train: {type: consumer, input: batches}
)";

// Types into whatever has just taken the keyboard, and presses Enter.
void enter(const QString& text) {
  QCoreApplication::processEvents();
  QWidget* popup = QApplication::activePopupWidget();
  QWidget* editor = popup ? popup->focusWidget() : QApplication::focusWidget();
  QTest::keyClicks(editor, text);
  QTest::keyClick(editor, Qt::Key_Return);
  QCoreApplication::processEvents();
}

}  // namespace

class GesturesTest : public QObject {
  Q_OBJECT

  static void verify_one_undo_restores(User& user, const std::string& text) {
    QCOMPARE(user.window.design().history().index(), 1);
    user.canvas().setFocus();
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.text(), text);
  }

 private slots:
  void a_double_click_searches_for_a_node() {
    User user(kChain);
    QTest::mouseDClick(&user.canvas(), Qt::LeftButton, {}, {20, 20});
    enter("simul");
    QCOMPARE(user.parameter("simulated", "type"), "simulated");
    verify_one_undo_restores(user, kChain);
  }

  void a_loose_wire_is_offered_only_nodes_that_read() {
    User user(kChain);
    user.drag(user.output("numbers"), {5, 5});
    enter("simulated");
    QCOMPARE(user.text(), kChain);
  }

  void b_bypasses_and_the_wires_follow() {
    User user(kChain);
    user.click("batches");
    user.press(Qt::Key_B);
    QVERIFY(user.wait_for_check());
    QVERIFY(user.card("batches").bypassed);
    QCOMPARE(user.card("batches").fields, QStringList{"value: int64"});
    verify_one_undo_restores(user, kChain);
  }

  void nodes_are_copied_and_pasted_as_yaml() {
    User user(kChain);
    user.click("first");
    user.press(Qt::Key_U);
    user.press(Qt::Key_C, Qt::ControlModifier);
    const Document copied = Document::parse(QApplication::clipboard()->text().toStdString());
    QCOMPARE(copied.node_ids(), (std::vector<std::string>{"numbers", "first"}));
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.parameter("first_2", "input"), "numbers_2");
    verify_one_undo_restores(user, kChain);

    QApplication::clipboard()->setText("typed: {type: range, stop: 3}");
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.parameter("typed", "stop"), "3");
    const std::string pasted = user.text();
    QApplication::clipboard()->setText("just [ some words");
    user.will_answer("OK");
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.text(), pasted);
    QVERIFY(user.messages.at(0).contains("could not be pasted"));
  }

  void f2_renames_on_the_card_and_references_follow() {
    User user(kChain);
    user.click("first");
    user.press(Qt::Key_F2);
    enter("few");
    QCOMPARE(user.parameter("batches", "input"), "few");
    QCOMPARE(user.find<QLineEdit>("node name")->text(), "few");
    verify_one_undo_restores(user, kChain);
  }

  void a_name_being_edited_stays_on_its_card() {
    User user(kChain);
    user.click("first");
    user.press(Qt::Key_F2);
    const QWidget* editor = user.canvas().findChild<QLineEdit*>();
    const auto offset = [&] {
      return editor->pos() - user.canvas().from_scene(user.card("first").rect.topLeft());
    };
    const QPoint before = offset();
    user.canvas().centre_on(user.canvas().visible().center() + QPointF(60, 30));
    QVERIFY((offset() - before).manhattanLength() <= 2);
  }

  void notes_are_written_on_nodes_and_on_the_canvas() {
    User user(kChain);
    user.click("first");
    user.press(Qt::Key_N);
    enter("<b>why</b>: eight");
    QCOMPARE(user.card("first").note, "<b>why</b>: eight");
    verify_one_undo_restores(user, kChain);

    QTest::mouseClick(&user.canvas(), Qt::LeftButton, {}, {8, 8});
    user.press(Qt::Key_N);
    enter("to do");
    QCOMPARE(free_notes(Document::parse(user.text())).at(0).text, "to do");
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.run_to_end(), Runner::State::Done);
  }

  void arranging_parts_the_cards_and_fitting_shows_them_all() {
    const std::string heaped =
        kChain + "layout: {numbers: [0, 0], first: [9, 9], batches: [0, 9], train: [9000, 0]}\n";
    User user(heaped);
    user.canvas().setFocus();
    user.press(Qt::Key_L, Qt::ControlModifier);
    user.press(Qt::Key_F);
    for (const Card& card : user.canvas().scene().cards()) {
      QVERIFY(user.canvas().rect().contains(user.centre(card.id)));
      for (const Card& other : user.canvas().scene().cards())
        QVERIFY(&card == &other || !card.rect.intersects(other.rect));
    }
    verify_one_undo_restores(user, heaped);
  }

  void the_keyboard_walks_swaps_extracts_and_wires() {
    User user(kChain);
    user.click("numbers");
    user.press(Qt::Key_Right);
    user.press(Qt::Key_Right, Qt::AltModifier);
    QCOMPARE(user.parameter("first", "input") + user.parameter("train", "input"), "batchesfirst");
    verify_one_undo_restores(user, kChain);

    user.click("first");
    user.press(Qt::Key_E);
    QCOMPARE(user.parameter("batches", "input") + user.parameter("first", "input"), "numbers");
    user.click("numbers");
    user.press(Qt::Key_C);
    enter("first");
    QCOMPARE(user.parameter("first", "input"), "numbers");
    user.click("first");
    user.press(Qt::Key_X);
    enter("numbers");
    QCOMPARE(user.parameter("first", "input"), "");
  }

  void a_stroke_cuts_wires() {
    User user(kChain);
    const QPoint middle = (user.output("numbers") + user.input("first")) / 2;
    QTest::mousePress(&user.canvas(), Qt::RightButton, Qt::ControlModifier, middle - QPoint(0, 30));
    QTest::mouseMove(&user.canvas(), middle + QPoint(0, 30));
    QTest::mouseRelease(&user.canvas(), Qt::RightButton, Qt::ControlModifier, middle + QPoint(0, 30));
    QCOMPARE(user.parameter("first", "input"), "");
    verify_one_undo_restores(user, kChain);
  }

  void a_branch_is_a_zone_that_moves_whole() {
    User user(R"(headrace: 1
nodes:
  sizes: {type: range, stop: 3}
  inner: {type: range, stop: "${item.value}"}
  few: {type: take, input: inner, count: 2}
  mixed: {type: interleave, input: sizes, each: few}
)");
    const Zone zone = user.canvas().scene().zones().at(0);
    QCOMPARE(zone.cards.size(), 2U);
    QVERIFY(zone.areas.at(0).contains(user.card("inner").rect) &&
            !zone.areas[0].intersects(user.card("sizes").rect));
    const QPointF apart = user.card("few").rect.center() - user.card("inner").rect.center();
    const double top = user.card("few").rect.top();
    const QPoint title = user.canvas().from_scene(zone.title_rect().center());
    user.drag(title, title + QPoint(0, 40));
    QVERIFY(user.card("few").rect.top() > top);
    QCOMPARE(user.card("few").rect.center() - user.card("inner").rect.center(), apart);
  }

  void a_dropped_file_becomes_the_source_that_reads_it_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("contents");
    QTest::addColumn<QString>("type");
    QTest::newRow("csv") << "Prices.CSV"
                         << "a;b\n1;2\n"
                         << "csv";
    QTest::newRow("jsonl") << "a [1].jsonl"
                           << "{\"a\": 1}\n"
                           << "jsonl";
    QTest::newRow("text") << "${notes}.txt"
                          << "one\ntwo\n"
                          << "text_lines";
    QTest::newRow("tokens") << "train.bin" << QString(4096, 'a') << "binary";
  }

  void a_dropped_file_becomes_the_source_that_reads_it() {
    QFETCH(QString, name);
    QFETCH(QString, contents);
    QFETCH(QString, type);
    User user(kChain);
    User::drop(user.write(name, contents.toStdString()), user.canvas(), {40, 40});
    QTRY_VERIFY(user.window.isWindowModified());
    QVERIFY(user.wait_for_check());
    const Card& card = user.card(user.window.design().selected_node());
    QCOMPARE(user.parameter(card.id, "type"), type.toStdString());
    QVERIFY2(!card.fields.empty(), qPrintable(card.problem));
    verify_one_undo_restores(user, kChain);
  }

  void a_node_from_a_later_version_survives_edits_and_saving() {
    const std::string later = "  new: {type: teleport, input: first, how: {far: [1, 2]}}  # keep me\n";
    User user(kChain + later);
    QVERIFY(user.card("new").problem.contains("teleport"));
    user.drag(user.centre("new"), user.centre("new") + QPoint(0, 30));
    user.click("numbers");
    user.type("stop", "7");
    user.press(Qt::Key_S, Qt::ControlModifier);
    VERIFY_CONTAINS(user.read("pipeline.yaml"), later);
    VERIFY_CONTAINS(user.read("pipeline.yaml"), "stop: 7");
  }

  void cards_show_estimated_memory_and_then_the_runs_state() {
    User user(R"(headrace: 1
nodes:
  storage: {type: simulated, count: 10, open_ms: 0, read_ms: 10, bytes: 100000}
  kept: {type: cache, input: storage}
  train: {type: consumer, input: kept}
)");
    QTRY_VERIFY(user.card("kept").estimated_bytes >= 1'000'000);
    QCOMPARE(user.run_to_end(), Runner::State::Done);
    QTRY_VERIFY(user.card("storage").bottleneck);
    QCOMPARE(user.card("kept").figures.value_or(NodeReport()).elements, 10);
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::GesturesTest);
#include "gestures_test.moc"
