#include "tests/engine/binary_formats/files.h"

using namespace headrace;
using namespace headrace::testing;

class ParquetTest : public QObject {
  Q_OBJECT

  Files files_;

  Trial read(const std::string& rest) { return files_.run("type: parquet, path: " + rest); }

 private slots:
  void initTestCase() { QCOMPARE(files_.make("tables"), ""); }

  void columns_keep_their_types() {
    const Trial trial = read("types.parquet");
    QCOMPARE(signature_of(trial),
             "flag: bool, wide: int64, day: int32, when: int64, price: float64, kind: bytes, nothing: bytes, "
             "pair: float32[2], boxes: int32[?,?], point_x: int16, point_tags: bytes[?], words_n: int64[?], "
             "counts_key: bytes[?], counts_value: int64[?], grid: int8[2,2]");
    QCOMPARE(trial.numbers("flag"), (Numbers{1, 0}));
    QCOMPARE(trial.numbers("wide"), (Numbers{0, 0xffffffff}));
    QCOMPARE(trial.numbers("day"), (Numbers{1, -1}));
    QCOMPARE(trial.numbers("when"), (Numbers{1, 2}));
    QCOMPARE(trial.numbers("price"), (Numbers{12, -3}));
    QCOMPARE(trial.texts("kind"), (Texts{"cat", ""}));
    QCOMPARE(trial.texts("nothing"), (Texts{"", ""}));
    QCOMPARE(trial.numbers("pair"), (Numbers{1, 2, 3, 4}));
    QCOMPARE(trial.numbers("boxes"), (Numbers{1, 2, 3, 4, 5, 6}));
    QCOMPARE(to_string(trial.elements.at(0).columns.at(8).row(0).shape()), "[3,2]");
    QCOMPARE(trial.numbers("point_x"), (Numbers{7, 8}));
    QCOMPARE(trial.texts("point_tags"), (Texts{"a", "b"}));
    QCOMPARE(trial.numbers("words_n"), (Numbers{1, 2, 3}));
    QCOMPARE(trial.texts("counts_key"), (Texts{"a", "b", "c"}));
    QCOMPARE(trial.numbers("grid"), (Numbers{1, 2, 3, 4, 5, 6, 7, 8}));
    QCOMPARE(read("types.parquet.gz").digests(), trial.digests());
  }

  void columns_are_chosen_by_field_or_by_struct() {
    const Trial trial = read("types.parquet, columns: [counts_value, point, flag]");
    QCOMPARE(signature_of(trial), "counts_value: int64[?], point_x: int16, point_tags: bytes[?], flag: bool");
    QCOMPARE(trial.numbers("counts_value"), (Numbers{1, 2, 3}));
    QCOMPARE(trial.numbers("flag"), (Numbers{1, 0}));
    VERIFY_CONTAINS(read("types.parquet, columns: pirce").error, "Did you mean price?");
  }

  void a_null_needs_a_default() {
    const Trial stopped = read("flawed.parquet, columns: n");
    QCOMPARE(stopped.numbers("n"), Numbers{1});
    VERIFY_CONTAINS(stopped.error,
                    "flawed.parquet row 1: column n holds a null. Give it a value in defaults");
    QCOMPARE(read("flawed.parquet, columns: [n, box], on_error: skip").numbers("n"), Numbers{1});
    const Trial filled = read("flawed.parquet, columns: [n, list, box], defaults: -1");
    QCOMPARE(filled.numbers("n"), (Numbers{1, -1, 3}));
    QCOMPARE(filled.numbers("list"), (Numbers{1, -1, 3}));
    QCOMPARE(filled.numbers("box_w"), (Numbers{1, 2, -1}));
    QCOMPARE(read("flawed.parquet, columns: list, defaults: {list: [8, 9]}, on_error: skip").numbers("list"),
             (Numbers{8, 9, 3}));
    QCOMPARE(read("types.parquet, defaults: {kind: dog}").texts("kind"), (Texts{"cat", "dog"}));
  }

  void a_value_that_makes_no_tensor_fails_its_row() {
    VERIFY_CONTAINS(read("flawed.parquet, columns: ragged").error,
                    "row 1: column ragged has inner lists of 1 and 2");
    QCOMPARE(read("flawed.parquet, columns: ragged, on_error: skip").numbers("ragged"), (Numbers{1, 2, 4}));
    VERIFY_CONTAINS(read("flawed.parquet, columns: hash").error,
                    "row 1: column hash holds 9223372036854775808");
  }

  void files_are_matched_by_column_name() {
    QCOMPARE(read("[ba.parquet, ab.parquet]").numbers("a"), (Numbers{1, 3}));
    VERIFY_CONTAINS(read("[ab.parquet, abc.parquet]").error, "is float64, but the first file's is int64");
    VERIFY_CONTAINS(read("[abc.parquet, ab.parquet], columns: c").error, "has no column c");
    VERIFY_CONTAINS(read("[ab.parquet, types.parquet]").error,
                    "has a column flag, which the first file lacks");
    QCOMPARE(read("[ab.parquet, abc.parquet], columns: b").numbers("b"), (Numbers{4, 4}));
  }

  void a_later_files_pandas_index_is_passed_over() {
    QCOMPARE(read("[ab.parquet, indexed.parquet]").numbers("a"), (Numbers{3, 5}));
  }

  void files_must_count_time_alike() {
    VERIFY_CONTAINS(read("[ms.parquet, ns.parquet]").error, "counts time in ns, but the first file's in ms");
    QCOMPARE(read("[ms.parquet, msUTC.parquet]").numbers("t"), (Numbers{1, 1}));
    QCOMPARE(read("[ms.parquet, ns.parquet], columns: a").numbers("a"), (Numbers{1, 1}));
  }

  void damage_costs_its_own_row_group() {
    VERIFY_CONTAINS(read("damaged.parquet").error, "rows 10 to 19, in row group 1, cannot be read");
    Numbers rest = numbers_up_to(30);
    rest.erase(rest.begin() + 10, rest.begin() + 20);
    QCOMPARE(read("damaged.parquet, on_error: skip").numbers(), rest);
    files_.write("cut.parquet", files_.read("ab.parquet").substr(0, 100));
    VERIFY_CONTAINS(read("cut.parquet").error, "cut.parquet is not a whole Parquet file");
    QCOMPARE(read("[cut.parquet, ab.parquet], on_error: skip").numbers("a"), Numbers{3});
  }

  void row_groups_keep_their_order_and_reading_resumes_at_each() {
    QCOMPARE(files_.run("type: parquet, path: many.parquet", "", {.threads = 4}).numbers(),
             numbers_up_to(6000));
    QCOMPARE(files_.sound_cursors(*parquet_of(files_.path("many.parquet")), "many.parquet"), 12);
    QCOMPARE(files_.sound_cursors(*parquet_of(files_.path("damaged.parquet")), "damaged.parquet"), 3);
  }

  void mutated_files_are_read_or_refused() {
    QVERIFY(files_.refused_mutations("types.parquet", parquet_of) > 50);
  }
};

HEADRACE_SUITE(ParquetTest);
#include "parquet_test.moc"
