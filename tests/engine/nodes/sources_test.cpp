#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;
using namespace std::string_literals;
using Texts = std::vector<std::string>;

namespace {

// Three rows of two int16.
const std::string kIdx =
    "\0\0\x0b\x02\0\0\0\x03\0\0\0\x02"s
    "\0\x01\x01\0\xff\xff\0\x04\0\x05\0\x06"s;

}  // namespace

class SourcesTest : public QObject {
  Q_OBJECT

 private slots:
  void range_counts_as_python_does() {
    QCOMPARE(Trial(" a: {type: range, start: 3, stop: 10, step: 3}").numbers(), (Numbers{3, 6, 9}));
    QCOMPARE(Trial(" a: {type: range, start: 3, stop: -3, step: -3}").numbers(), (Numbers{3, 0}));
    QCOMPARE(Trial(" a: {type: range, start: 3, stop: 1}").numbers(), Numbers{});
    QCOMPARE(Trial(" a: {type: range, start: -9223372036854775808, stop: 9223372036854775807, step: "
                   "9223372036854775807}")
                 .numbers(),
             (Numbers{INT64_MIN, -1, INT64_MAX - 1}));
  }

  void values_infer_types_and_may_be_ragged() {
    const Trial trial(
        " a: {type: values, fields: {boxes: [[], [[1, 2], [3, 4]]], f: [1, 2.5], b: [true, false], t: [no, "
        "'12']}}");
    QCOMPARE(to_string(*trial.elements.at(0).signature), "boxes: int64[?,2], f: float32, b: bool, t: bytes");
    QCOMPARE(trial.numbers("boxes"), (Numbers{1, 2, 3, 4}));
    QCOMPARE(trial.texts("t"), (Texts{"no", "12"}));
  }

  void simulated_fills_its_payload() {
    const Trial trial(" a: {type: simulated, count: 2, open_ms: 1, read_ms: 1, bytes: 3}");
    QCOMPARE(trial.numbers(), (Numbers{0, 1}));
    QCOMPARE(trial.numbers("payload"), (Numbers{0, 0, 0, 1, 1, 1}));
  }

  void listed_paths_can_be_read_from_a_function() {
    const Scratch scratch;
    for (const char* name : {"d/b", "d/a", "c"}) scratch.write(name, "in "s + name);
    const Trial trial(
        " a: {type: list_files, pattern: [d/*, c]}\n"
        " b: {type: map, input: a, fn: 'lambda path: {\"path\": path, \"text\": read_file(path)}'}",
        {.folder = scratch.path()});
    QCOMPARE(trial.texts("path"), (Texts{"d/a", "d/b", "c"}));
    QCOMPARE(trial.texts("text"), (Texts{"in d/a", "in d/b", "in c"}));
  }

  void image_folder_labels_by_folder_and_ignores_clutter() {
    const Scratch scratch;
    for (const char* name :
         {"p/dog/b.JPG", "p/dog/more/a.png", "p/cat/z.jpeg", "p/cat/notes.txt", "p/cat/._z.jpeg",
          "p/.trash/x.jpg", "p/__MACOSX/x.jpg", "p/cat/phone.heic", "p/cover.jpg"}) {
      scratch.write(name, name);
    }
    const Trial all(" a: {type: image_folder, path: p}", {.folder = scratch.path()});
    QCOMPARE(all.texts("path"), (Texts{"p/cat/z.jpeg", "p/dog/b.JPG", "p/dog/more/a.png"}));
    QCOMPARE(all.texts("image"), all.texts("path"));
    QCOMPARE(all.numbers("label"), (Numbers{0, 1, 1}));
    VERIFY_CONTAINS(all.log, "left out 1 image directly in");
    VERIFY_CONTAINS(all.log, "such as phone.heic");

    const Trial chosen(" a: {type: image_folder, path: p, classes: [dog, bird, cat]}",
                       {.folder = scratch.path()});
    QCOMPARE(chosen.numbers("label"), (Numbers{0, 0, 2}));
    VERIFY_CONTAINS(chosen.log, "the class bird has no folder");
    QCOMPARE(Trial(" a: {type: image_folder, path: p/cat}", {.folder = scratch.path()}).numbers("label"),
             Numbers{0});
  }

  void image_folder_reads_a_file_only_when_it_is_used() {
    const Scratch scratch;
    scratch.write("p/a.jpg");
    std::filesystem::create_symlink("gone", scratch.path("p/b.jpg"));
    const std::string source = " a: {type: image_folder, path: p}\n";
    QCOMPARE(Trial(source + " b: {type: map, input: a, fn: 'lambda label: {\"value\": label}'}",
                   {.folder = scratch.path()})
                 .numbers(),
             (Numbers{0, 0}));
    const Trial used(source, {.folder = scratch.path()});
    QCOMPARE(used.elements.size(), 1U);
    VERIFY_CONTAINS(used.error, "a: cannot read " + scratch.path("p/b.jpg").string());
    const Trial skipped(
        " a: {type: image_folder, path: p, on_error: skip}\n b: {type: batch, input: a, batch_size: 2}",
        {.folder = scratch.path()});
    QCOMPARE(skipped.error, "");
    QCOMPARE(skipped.node("a").skipped, 1);
  }

  void idx_is_big_endian() {
    const Scratch scratch;
    scratch.write("a.idx", kIdx);
    const Trial trial(" a: {type: idx, path: a.idx}", {.folder = scratch.path()});
    QCOMPARE(to_string(*trial.elements.at(0).signature), "value: int16[2]");
    QCOMPARE(trial.numbers(), (Numbers{1, 256, -1, 4, 5, 6}));
  }

  void a_bad_idx_gives_its_good_rows_and_then_says_why() {
    const Scratch scratch;
    scratch.write("cut", kIdx.substr(0, kIdx.size() - 1));
    scratch.write("long", kIdx + 'x');
    scratch.write("text", "label,pixel0\n");
    scratch.write("whole", kIdx);
    const auto read = [&](const std::string& parameters) {
      return Trial(" a: {type: idx, " + parameters + "}", {.folder = scratch.path()});
    };
    QCOMPARE(read("path: cut").elements.size(), 2U);
    VERIFY_CONTAINS(read("path: cut").error, "cut is cut short: it ends in row 2 of 3");
    VERIFY_CONTAINS(read("path: long").error, "goes on after the 3 rows");
    VERIFY_CONTAINS(read("path: text").error, "not an IDX file");
    const Trial skipping = read("path: [text, cut, whole], on_error: skip");
    QCOMPARE(skipping.elements.size(), 5U);
    QCOMPARE(skipping.node("a").skipped, 2);

    const Trial shards(
        " a: {type: values, fields: {path: [text, gone, whole]}}\n b: {type: idx, path: '${item.path}', "
        "on_error: skip}\n"
        " c: {type: interleave, input: a, each: b}",
        {.folder = scratch.path()});
    QCOMPARE(shards.elements.size(), 3U);
    QCOMPARE(shards.node("b").skipped, 2);
  }
};

HEADRACE_SUITE(SourcesTest);
#include "sources_test.moc"
