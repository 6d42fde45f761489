#include "nodes/catalogue.h"
#include "plan/checkpoint.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

using Names = std::vector<std::string>;

const std::string kPeople = "kept,age,paid\n1,30,7\n0,,9\n1,41,8\n";

Trial of_images(const Names& files, const std::string& nodes) {
  const Scratch scratch;
  for (const std::string& file : files) scratch.write(file, "x");
  return Trial(nodes, {.folder = scratch.path()});
}

}  // namespace

class AsTheyComeTest : public QObject {
  Q_OBJECT

 private slots:
  void a_field_fails_only_if_something_reads_it_data() {
    QTest::addColumn<QString>("rest");
    QTest::addColumn<bool>("fails");
    const QString keep = R"(, fn: 'lambda paid: {"paid": paid}'})";
    QTest::newRow("output") << "" << true;
    QTest::newRow("unnamed") << " b: {type: map, input: a" + keep << false;
    QTest::newRow("named but unused")
        << R"( b: {type: map, input: a, fn: 'lambda age, **row: {"paid": row["paid"]}'})" << false;
    QTest::newRow("passed on") << " b: {type: map, input: a, fn: 'lambda paid: paid'}" << true;
    QTest::newRow("passed on, then dropped")
        << " b: {type: map, input: a, fn: 'lambda paid: paid + 0'}\n c: {type: map, input: b" + keep << false;
    QTest::newRow("renamed") << R"( b: {type: map, input: a, fn: 'lambda age, paid: {"paid": age}'})" << true;
    QTest::newRow("in a branch of an if")
        << R"( b: {type: map, input: a, fn: 'lambda age, paid: {"paid": age if paid > 99 else paid}'})"
        << true;
    QTest::newRow("filtered by")
        << " b: {type: filter, input: a, fn: 'lambda age: age >= 0'}\n c: {type: map, input: b" + keep
        << true;
    QTest::newRow("split by")
        << " b: {type: split, input: a, key: age, fractions: {p: 1}, part: p}\n c: {type: map, input: b" +
               keep
        << true;
    QTest::newRow("cached and batched") << " b: {type: cache, input: a}\n c: {type: batch, input: b, "
                                           "batch_size: 2}\n d: {type: map, input: c" +
                                               keep
                                        << false;
    QTest::newRow("cached on disk") << " b: {type: cache, input: a, path: kept}\n c: {type: map, input: b" +
                                           keep
                                    << true;
    QTest::newRow("another reader of the cache")
        << " b: {type: cache, input: a}\n c: {type: map, input: b" + keep + "\n" +
               R"( d: {type: map, input: b, fn: 'lambda age: {"paid": age}'})" +
               "\n e: {type: concatenate, inputs: [c, d]}"
        << true;
  }

  void a_field_fails_only_if_something_reads_it() {
    QFETCH(QString, rest);
    QFETCH(bool, fails);
    const Scratch scratch;
    scratch.write("people.csv", kPeople);
    for (const bool optimize : {true, false}) {
      const Trial trial(" a: {type: csv, path: people.csv}\n" + rest.toStdString() + '\n',
                        {.optimize = optimize, .folder = scratch.path()});
      if (fails) {
        VERIFY_CONTAINS(trial.error, "age");
      } else {
        QCOMPARE(trial.error, "");
        QCOMPARE(trial.numbers("paid"), (Numbers{7, 9, 8}));
      }
    }
  }

  void an_interleave_passes_on_what_is_unread() {
    const Scratch scratch;
    for (const char* name : {"1.csv", "2.csv"}) scratch.write(name, kPeople);
    const Trial trial(
        " f: {type: list_files, pattern: '*.csv'}\n a: {type: csv, path: '${item.path}'}\n"
        " b: {type: interleave, input: f, each: a}\n c: {type: map, input: b, fn: 'lambda paid: {\"paid\": "
        "paid}'}\n",
        {.folder = scratch.path()});
    QCOMPARE(trial.numbers("paid"), (Numbers{7, 7, 9, 9, 8, 8}));
  }

  void a_source_that_skips_checks_every_field_and_so_cannot_start_to_midway() {
    const Scratch scratch;
    scratch.write("people.csv", kPeople);
    const auto nodes = [](const std::string& on_error) {
      return " a: {type: csv, path: people.csv, on_error: " + on_error +
             "}\n b: {type: map, input: a, fn: 'lambda paid: {\"paid\": paid}'}\n";
    };
    QCOMPARE(Trial(nodes("skip"), {.folder = scratch.path()}).numbers("paid"), (Numbers{7, 8}));
    const auto checked = [&](const std::string& on_error) {
      return check_document(
          Document::parse("headrace: 1\nnodes:\n" + nodes(on_error), scratch.path("p.yaml")),
          builtin_catalogue());
    };
    const CheckedPipeline skipping = checked("skip");
    VERIFY_CONTAINS(error_of([&] {
                      progress_to_resume(make_checkpoint(checked("stop"), 0), make_checkpoint(skipping, 0),
                                         skipping, FileTimes::Compare);
                    }),
                    "on_error");
  }

  void folders_that_are_no_classes_are_refused_unless_listed() {
    const std::string node = " a: {type: image_folder, path: p}\n";
    VERIFY_CONTAINS(of_images({"p/Train/cat/1.png", "p/val/cat/2.png"}, node).error, "p/Train;");
    VERIFY_CONTAINS(of_images({"p/pets/cat/1.png", "p/pets/dog/2.png"}, node).error, "p/pets as the path");
    QCOMPARE(of_images({"p/train/1.png", "p/truck/2.png"}, node).numbers("label"), (Numbers{0, 1}));
    QCOMPARE(of_images({"p/cat/1.png", "p/cat/a/2.png", "p/cat/b/3.png"}, node).numbers("label"),
             (Numbers{0, 0, 0}));
    QCOMPARE(of_images({"p/train/1.png", "p/val/2.png"},
                       " a: {type: image_folder, path: p, classes: [val, train]}\n")
                 .numbers("label"),
             (Numbers{0, 1}));
  }

  void two_folders_number_their_classes_alike_in_any_unicode_form() {
    const Names files{"t/ash/1.png", "t/cr\u00e8me/2.png", "v/cre\u0300me/3.png"};
    const std::string end = "output: b\n";
    const std::string first = " a: {type: image_folder, path: t}\n";
    VERIFY_CONTAINS(of_images(files, first + " b: {type: image_folder, path: v}\n" + end).error,
                    "same classes");
    QCOMPARE(of_images(files, first + " b: {type: image_folder, path: v, classes: [ash, cr\u00e8me]}\n" + end)
                 .numbers("label"),
             Numbers{1});
  }

  void a_shuffle_does_not_hold_the_rows_that_were_dropped_before_it() {
    const Scratch scratch;
    std::string text;
    for (int line = 0; line < 200'000; ++line) text += fmt::format("{:-<99}\n", line);
    scratch.write("lines.txt", text);
    for (const std::string keeps : {"type: shard, count: 100, index: 3",
                                    "type: filter, fn: 'lambda line: hash_bucket(line, 100) == 3'"}) {
      const Trial trial(" a: {type: text_lines, path: lines.txt}\n b: {input: a, " + keeps +
                            "}\n c: {type: shuffle, input: b, buffer_size: all}\n",
                        {.folder = scratch.path()});
      QVERIFY(trial.elements.size() > 1500);
      QVERIFY(trial.node("c").peak_bytes < std::ssize(text) / 10);
    }
  }
};

HEADRACE_SUITE(AsTheyComeTest);
#include "as_they_come_test.moc"
