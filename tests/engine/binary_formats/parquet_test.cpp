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
             "counts: bytes, counts_key: bytes[?], counts_value: int64[?], grid: int8[2,2]");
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
    const std::string as_tensor = "flawed.parquet, columns: ragged, types: {ragged: 'int64[?,?]'}";
    VERIFY_CONTAINS(read(as_tensor).error, "row 1: column ragged has inner lists of 1 and 2");
    QCOMPARE(read(as_tensor + ", on_error: skip").numbers("ragged"), (Numbers{1, 2, 4}));
    VERIFY_CONTAINS(read("flawed.parquet, columns: hash").error,
                    "row 1: column hash holds 9223372036854775808");
  }

  void files_are_matched_by_column_name() {
    QCOMPARE(read("[ba.parquet, ab.parquet]").numbers("a"), (Numbers{1, 3}));
    QCOMPARE(read("[ab.parquet, abc.parquet], defaults: {c: -1}").numbers("c"), (Numbers{-1, 5}));
    VERIFY_CONTAINS(read("[abc.parquet, ab.parquet], columns: c").error, "has no column c");
    QCOMPARE(read("[ab.parquet, abc.parquet], on_error: skip").numbers("a"), Numbers{3});
    QCOMPARE(read("[ab.parquet, abc.parquet], columns: b").numbers("b"), (Numbers{4, 4}));
  }

  void files_have_the_widest_of_their_types() {
    const auto type_of = [&](const std::string& one, const std::string& other) {
      const Trial forth = read(fmt::format("[{}.parquet, {}.parquet], defaults: 0", one, other));
      const Trial back = read(fmt::format("[{}.parquet, {}.parquet], defaults: 0", other, one));
      const bool agree = forth.elements.size() == 2 && back.elements.size() == 2 &&
                         signature_of(forth) == signature_of(back);
      return agree ? signature_of(forth) : forth.error + back.error;
    };
    QCOMPARE(type_of("untyped", "float32"), "x: float32");
    QCOMPARE(type_of("no_text", "int8"), "x: int8");
    QCOMPARE(type_of("int8", "uint16"), "x: int32");
    QCOMPARE(type_of("int8", "float32"), "x: float32");
    QCOMPARE(type_of("empty", "list"), "x: int64[?]");
    QCOMPARE(type_of("empty", "square"), "x: int64[?,?]");
    QCOMPARE(type_of("untyped", "list"), "x: int64[?]");
    QCOMPARE(read("[int8.parquet, uint16.parquet]").numbers("x"), (Numbers{-3, 65535}));
    VERIFY_CONTAINS(read("[untyped.parquet, int8.parquet]").error, "column x holds a null");
    VERIFY_CONTAINS(read("[float32.parquet, int64.parquet]").error,
                    "holds 9007199254740993, which float64 cannot hold");
    QCOMPARE(read("[float32.parquet, int64.parquet], types: {x: float32}").elements.size(), 2U);
    VERIFY_CONTAINS(read("text.parquet, types: {x: int64}").error, "is bytes, which int64 cannot hold");
  }

  void the_files_of_an_interleave_widen_each_other_too() {
    const Trial trial = files_.run("type: list_files, pattern: '{float32,int8}.parquet'",
                                   " b: {type: parquet, path: '${item.path}'}\n"
                                   " c: {type: interleave, input: a, each: b}\n");
    QCOMPARE(trial.elements.size(), 2U);
    QCOMPARE(to_string(*trial.elements.back().signature), "x: float32");
  }

  void what_is_no_tensor_is_its_json_text() {
    QCOMPARE(read("[square.parquet, ragged.parquet]").texts("x"),
             (Texts{"[[1,2],[3,4]]", "[[1.5,null],[],null]"}));
    QCOMPARE(read("[int8.parquet, text.parquet, list.parquet, untyped.parquet]").texts("x"),
             (Texts{"-3", "a", "[3,1]", ""}));
    QCOMPARE(read("map.parquet").texts("x"), (Texts{"{\"1\":[\"\\\"\"]}", ""}));
    QCOMPARE(read("map.parquet").numbers("x_key"), Numbers{1});
  }

  void whole_decimals_lose_no_digit() {
    QCOMPARE(read("id.parquet").elements.at(0).columns.at(0).row(0).values<int64_t>()[0], INT64_MAX);
    QCOMPARE(read("[id.parquet, long_id.parquet]").texts("x"),
             (Texts{"9223372036854775807", "-1" + std::string(30, '0')}));
  }

  void folders_are_columns_and_markers_are_passed_over() {
    const Trial trial = read("'_hive/**/*'");
    QCOMPARE(signature_of(trial), "x: int64, year: int64, kind: bytes");
    QCOMPARE(trial.numbers("x"), (Numbers{3, 2, 1}));
    QCOMPARE(trial.numbers("year"), (Numbers{10, 7, 7}));
    QCOMPARE(trial.texts("kind"), (Texts{"a/b é", "", "a/b é"}));
    QCOMPARE(read("'_hive/**/*', columns: year, types: {year: bytes}").texts("year"),
             (Texts{"10", "7", "7"}));
    VERIFY_CONTAINS(read("_hive/_SUCCESS").error, "are passed over");
  }

  void an_unread_field_cannot_fail() {
    const std::string map = " b: {type: map, input: a, fn: 'lambda ragged: {\"size\": len(ragged)}'}\n";
    QCOMPARE(files_.run("type: parquet, path: flawed.parquet", map).numbers("size"), (Numbers{9, 11, 5}));
    const std::string no_field = " b: {type: map, input: a, fn: 'lambda: {\"one\": 1}'}\n";
    QCOMPARE(files_.run("type: parquet, path: damaged.parquet", no_field).elements.size(), 30U);
  }

  void a_small_budget_changes_neither_the_rows_nor_what_damage_costs() {
    std::string damaged = files_.read("paged.parquet");
    damaged[damaged.find(bytes_of(std::vector<int64_t>{3001 * 5, 3002 * 5}))] ^= 1;
    files_.write("paged_damaged.parquet", damaged);
    const auto rows = [&](const std::string& name, int64_t budget) {
      return files_
          .run("type: parquet, defaults: -1, on_error: skip, path: " + name, "", {.memory_budget = budget})
          .digests();
    };
    const Texts all = rows("paged.parquet", 1 << 30);
    QCOMPARE(all.size(), 5000U);
    QCOMPARE(rows("paged.parquet", 1 << 18), all);
    const Texts some = rows("paged_damaged.parquet", 1 << 30);
    QVERIFY(some.size() > 2800 && some.size() <= 3001 && std::equal(some.begin(), some.end(), all.begin()));
    QCOMPARE(rows("paged_damaged.parquet", 1 << 18), some);
  }

  void what_it_decodes_is_counted_and_gives_way_to_the_budget() {
    const auto peak = [&](int64_t budget) {
      const std::string sum =
          " b: {type: map, input: a, fn: 'lambda **row: {\"sum\": sum([row[f\"c{i}\"] for i in "
          "range(30)])}'}\n";
      return files_.run("type: parquet, path: wide.parquet", sum, {.memory_budget = budget})
          .node("a")
          .peak_bytes;
    };
    QVERIFY(peak(1 << 30) > 2'400'000);  // a row group
    QVERIFY(peak(2 << 20) < 1'200'000);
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
    QVERIFY(files_.refused_mutations("map.parquet", parquet_of) > 50);
  }
};

HEADRACE_SUITE(ParquetTest);
#include "parquet_test.moc"
