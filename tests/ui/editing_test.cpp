#include <QAbstractSpinBox>
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QRandomGenerator>
#include <QUndoStack>

#include "nodes/catalogue.h"
#include "tests/ui/user.h"
#include "ui/code_editor/function_editor.h"

namespace headrace::ui {
namespace {

const std::string kChain = R"(# A comment that must survive.
headrace: 1
variables: {n: 4}
nodes:
  numbers: {type: range, stop: 10}   # and another
  first: {type: take, input: numbers, count: 8}
  batches: {type: batch, input: first, batch_size: 2}
  others: {type: range, stop: 5, field: other}
)";

}  // namespace

class EditingTest : public QObject {
  Q_OBJECT

 private slots:
  void lists_and_maps_are_typed_without_brackets() {
    User user(
        "headrace: 1\nnodes:\n  a: {type: values, fields: {x: [[1]]}}\n  b: {type: bucket_by_length, input: "
        "a, field: x}\n");
    user.click("b");
    user.type("boundaries", "4, 8");
    user.type("batch_sizes", "3, 2, 1");
    user.type("pad_value", "x: -1");
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.parameter("b", "boundaries"), "[4, 8]");
    QCOMPARE(user.parameter("b", "pad_value"), "{x: -1}");
    QVERIFY(user.window.checker().problems().empty());
  }

  void opening_places_the_nodes_and_changes_nothing() {
    User user(kChain);
    user.click("first");
    QCOMPARE(user.text(), kChain);
    QVERIFY(!user.window.isWindowModified());
    QVERIFY(user.card("numbers").rect.right() < user.card("first").rect.left());
    for (const Card& one : user.canvas().scene().cards()) {
      QVERIFY(user.canvas().rect().contains(user.centre(one.id)));
      for (const Card& other : user.canvas().scene().cards())
        QVERIFY(&one == &other || !one.rect.intersects(other.rect));
    }
    QCOMPARE(user.card("batches").fields, QStringList{"value: int64[?]"});
  }

  void a_wire_is_moved_by_either_end_or_pulled_off() {
    User user(kChain);
    user.drag(user.output("first") + QPoint(25, 0), user.output("others"));
    QCOMPARE(user.parameter("batches", "input"), "others");
    user.drag(user.input("batches"), user.centre("first"));
    QCOMPARE(user.parameter("batches", "input"), "");
    QCOMPARE(user.parameter("first", "input"), "others");
    user.drag(user.input("first"), {5, 5});
    QCOMPARE(user.parameter("first", "input"), "");
    QCOMPARE(user.window.design().history().count(), 3);
  }

  void a_loop_is_refused() {
    User user(kChain);
    user.drag(user.output("batches"), user.input("first"));
    user.drag(user.output("first"), user.input("first"));
    QCOMPARE(user.text(), kChain);
  }

  void ports_for_several_inputs_and_for_a_branch_take_wires() {
    User user(kChain);
    const std::string zip =
        user.drag_from_palette("Zip", {user.centre("first").x(), user.centre("others").y()});
    user.drag(user.output("others"), user.input(zip, "inputs"));
    user.drag(user.output("numbers"), user.input(zip, "inputs", 1));
    QCOMPARE(user.parameter(zip, "inputs"), "[others, numbers]");
    user.click("others");
    user.press(Qt::Key_Delete);
    QCOMPARE(user.parameter(zip, "inputs"), "[numbers]");

    const std::string mixed =
        user.drag_from_palette("Interleave", {user.centre("batches").x(), user.centre(zip).y()});
    user.drag(user.input(mixed, "each"), user.centre("first"));
    QCOMPARE(user.parameter(mixed, "each"), "first");
  }

  void a_node_dropped_on_a_wire_is_spliced_in_and_deleting_it_heals_the_chain() {
    User user(kChain);
    const std::string ahead =
        user.drag_from_palette("Prefetch", (user.output("first") + user.input("batches")) / 2);
    QCOMPARE(user.parameter(ahead, "input"), "first");
    QCOMPARE(user.parameter("batches", "input"), ahead);
    QVERIFY(!user.card(ahead).rect.intersects(user.card("batches").rect));
    user.press(Qt::Key_Delete);
    QVERIFY(!user.canvas().scene().card(ahead));
    QCOMPARE(user.parameter("batches", "input"), "first");
  }

  void a_box_selects_nodes_that_then_move_together() {
    User user(kChain);
    const QPointF first = user.card("first").rect.topLeft();
    const QPointF batches = user.card("batches").rect.topLeft();
    user.drag({3, 3}, user.centre("first"));
    QCOMPARE(user.window.design().selection(), (Selection{"first", "numbers"}));
    user.drag(user.centre("numbers"), user.centre("numbers") + QPoint(-30, 0));
    QVERIFY(user.window.design().document().position("first")->x < first.x() - 20);
    QCOMPARE(user.card("batches").rect.topLeft(), batches);
    QCOMPARE(user.window.design().history().count(), 1);
  }

  void panning_and_zooming_move_only_the_view() {
    User user(kChain);
    const QPoint before = user.centre("first");
    user.drag({5, 5}, {45, 25}, Qt::MiddleButton);
    QCOMPARE(user.centre("first"), before + QPoint(40, 20));
    const int gap = user.centre("batches").x() - user.centre("first").x();
    QWheelEvent wheel(user.centre("first"), {}, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&user.canvas(), &wheel);
    QVERIFY((user.centre("first") - before - QPoint(40, 20)).manhattanLength() <= 2);
    QVERIFY(user.centre("batches").x() - user.centre("first").x() > gap * 1.2);
    user.press(Qt::Key_F);
    QCOMPARE(user.centre("first"), before);
    QCOMPARE(user.text(), kChain);
  }

  void the_keyboard_alone_adds_a_wired_node() {
    User user(kChain);
    for (int times = 0; times < 3; ++times) user.press(Qt::Key_Right);
    user.press(Qt::Key_F, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "consu");
    user.press(Qt::Key_Return);
    QCOMPARE(user.parameter("consumer", "input"), "batches");
  }

  void a_wire_dropped_on_nothing_offers_nodes_to_end_it() {
    User user(kChain);
    user.drag(user.output("others"), {5, 5});
    auto* search = QApplication::activePopupWidget()->findChild<QLineEdit*>();
    QTest::keyClicks(search, "shuf");
    QTest::keyClick(search, Qt::Key_Return);
    QCOMPARE(user.parameter("shuffle", "input"), "others");
  }

  void duplicates_keep_their_own_wires() {
    User user(kChain);
    user.drag({3, 3}, user.centre("first"));
    user.press(Qt::Key_D, Qt::ControlModifier);
    QCOMPARE(user.parameter("first_2", "input"), "numbers_2");
    QCOMPARE(user.parameter("first", "input"), "numbers");
  }

  void typing_is_one_step_and_a_one_line_change() {
    User user(kChain);
    user.click("numbers");
    user.type("stop", "12345");
    QCOMPARE(user.text(), QString::fromStdString(kChain).replace("stop: 10", "stop: 12345").toStdString());
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.text(), kChain);
    QCOMPARE(user.find<QAbstractSpinBox>("stop")->text(), "10");
    QVERIFY(!user.window.isWindowModified());
  }

  void a_name_being_typed_survives_a_save_and_references_follow() {
    User user(kChain);
    user.click("first");
    user.type("node name", "head");
    user.press(Qt::Key_S, Qt::ControlModifier);
    VERIFY_CONTAINS(user.read("pipeline.yaml"), "input: head");
    user.type("node name", "numbers");
    user.press(Qt::Key_Return);
    QCOMPARE(user.find<QLineEdit>("node name")->text(), "head");
  }

  void variables_and_the_seed_are_edited_with_nothing_selected() {
    User user(kChain);
    user.type("seed", "7");
    user.type("output", "batches");
    user.type("variable value", "8");
    user.type("variable name", "size");
    user.click("batches");
    user.type("batch_size", "${size}");
    QTest::mouseClick(user.find<QCheckBox>("drop_remainder"), Qt::LeftButton, {}, {8, 8});
    QVERIFY(user.wait_for_check());
    QCOMPARE(user.card("batches").fields, QStringList{"value: int64[8]"});
    QCOMPARE(user.parameter("batches", "drop_remainder"), "true");
    VERIFY_CONTAINS(user.text(), "seed: 7");
    QVERIFY(user.window.checker().problems().empty());
  }

  void every_parameter_in_the_catalogue_has_an_editor() {
    User user;
    for (const NodeDescriptor& descriptor : builtin_catalogue().descriptors()) {
      user.drag_from_palette(QString::fromStdString(descriptor.title), {200, 60});
      for (const ParameterSpec& spec : descriptor.parameters) {
        QVERIFY2(is_port(spec.type) || spec.name == "accept" ||
                     user.find<QWidget>(QString::fromStdString(spec.name)),
                 spec.name.c_str());
      }
      user.press(Qt::Key_Delete);
    }
  }

  void accept_is_offered_where_a_problem_spoils_training() {
    User user(
        "headrace: 1\nnodes:\n  numbers: {type: range, stop: 9}\n  mixed: {type: shuffle, input: numbers, "
        "buffer_size: all}\n"
        "  kept: {type: cache, input: mixed}\n");
    QVERIFY(user.wait_for_check());
    user.click("mixed");
    QVERIFY(!user.find<QWidget>("accept"));
    user.click("kept");
    user.type("accept", "frozen-randomness");
    user.press(Qt::Key_Return);
    QVERIFY(user.wait_for_check());
    QVERIFY(user.window.checker().problems().empty());
    QVERIFY(user.find<QWidget>("accept"));
  }

  void a_refused_name_is_explained_under_its_variable() {
    User user(kChain);
    QVERIFY(user.wait_for_check());
    user.type("variable name", "class");
    user.press(Qt::Key_Return);
    QCOMPARE(user.text(), kChain);
    VERIFY_CONTAINS(user.find<QLabel>("variable note")->text().toStdString(), "class is a reserved word");
    user.type("variable name", "size");
    user.press(Qt::Key_Return);
    QCOMPARE(user.find<QLabel>("variable note")->text(), "not used");
  }

  void a_copy_takes_only_the_variables_that_it_uses() {
    User user(
        "headrace: 1\nvariables: {stop: 1, x: 2, base: 3, step: '${base}'}\nnodes:\n"
        "  numbers: {type: range, stop: 9}\n  more: {type: map, input: numbers, fn: 'lambda x: x + step  # "
        "stop'}\n");
    QCOMPARE(user.card("more").steps, "x + step");
    user.click("more");
    user.press(Qt::Key_C, Qt::ControlModifier);
    const Document copy = Document::parse(QApplication::clipboard()->text().toStdString());
    QCOMPARE(copy.root().find("variables")->keys(), (std::vector<std::string>{"base", "step"}));
  }

  void undo_takes_back_a_function_a_line_at_a_time() {
    User user;
    user.drag_from_palette("Map", {200, 60});
    user.type("fn", "def f(x):\nreturn x");
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.find<FunctionEditor>()->toPlainText(), "def f(x):");
    QCOMPARE(user.find<FunctionEditor>()->textCursor().position(), 9);
  }

  void random_gestures_undo_to_the_identical_text() {
    User user(kChain);
    QRandomGenerator random(1);
    const auto any_node = [&] {
      return user.canvas().scene().cards()[random.bounded(int(user.canvas().scene().cards().size()))].id;
    };
    const auto anywhere = [&] {
      return QPoint(random.bounded(user.canvas().width()), random.bounded(user.canvas().height()));
    };
    const auto& types = builtin_catalogue().descriptors();
    QUndoStack& history = user.window.design().history();
    std::vector<std::string> texts{kChain};
    for (int gesture = 0; gesture < 150; ++gesture) {
      const int kind = user.canvas().scene().cards().size() < 3 ? 0 : random.bounded(7);
      const std::string id = any_node();
      if (kind == 0)
        user.drag_from_palette(QString::fromStdString(types[random.bounded(int(types.size()))].title),
                               anywhere());
      if (kind == 1 || kind == 2) user.drag(user.output(id), user.centre(any_node()));
      if (kind == 3) user.drag(user.centre(id), anywhere());
      if (kind >= 4) {
        user.click(id);  // which is an edit too, if another card's output tag lies there
        if (history.count() == int(texts.size())) texts.push_back(user.text());
      }
      if (kind == 4) user.press(Qt::Key_Delete);
      if (kind == 5) user.press(Qt::Key_B);
      if (kind == 6 && user.find<QWidget>("note")) user.type("note", "a: [b\n# c");
      if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
      if (history.count() == int(texts.size())) texts.push_back(user.text());
      QCOMPARE(history.count(), int(texts.size()) - 1);
      QVERIFY2(Document::parse(user.text()).root() == user.window.design().document().root(),
               user.text().c_str());
    }
    QVERIFY(texts.size() > 50);
    for (size_t step = texts.size() - 1; step-- > 0;) {
      user.press(Qt::Key_Z, Qt::ControlModifier);
      QCOMPARE(user.text(), texts[step]);
    }
    for (size_t step = 1; step < texts.size(); ++step) {
      user.press(Qt::Key_Y, Qt::ControlModifier);
      QCOMPARE(user.text(), texts[step]);
    }
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::EditingTest);
#include "editing_test.moc"
