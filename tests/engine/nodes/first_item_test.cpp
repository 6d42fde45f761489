#include "nodes/catalogue.h"
#include "pipeline/check.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

// The reader comes first in the file, though it can only be checked after the list.
const std::string kTables = R"(
  rows: {type: csv, path: "${item.path}"}
  files: {type: list_files, pattern: "*.csv"}
  mixed: {type: interleave, input: files, each: rows, cycle_length: 1}
)";

struct Project : Scratch {
  CheckedPipeline check(const std::string& nodes, const CheckOptions& options = {}) const {
    return check_document(Document::parse("headrace: 1\nnodes:" + nodes, path("p.yaml")), builtin_catalogue(),
                          options);
  }
  Trial run(const std::string& nodes) const { return Trial(nodes, {.folder = path()}); }
};

std::string fields_of(const CheckedPipeline& checked, const std::string& id) {
  const SignaturePtr& signature = checked.find(id)->facts.signature;
  return signature ? to_string(*signature) : "unknown";
}

std::string problems_of(const CheckedPipeline& checked) {
  std::string text;
  for (const Problem& problem : checked.problems)
    text += (problem.kind == ProblemKind::Warning ? "warning " : "error ") + problem.node + ": " +
            problem.message + "\n";
  return text;
}

}  // namespace

class FirstItemTest : public QObject {
  Q_OBJECT

 private slots:
  void types_come_through_as_the_run_will_have_them() {
    const Project project;
    project.write("a.csv", "id,price\n1,2\n");
    project.write("b.csv", "id,price\n2,2.5\n");
    const std::string nodes = kTables + "  pairs: {type: batch, input: mixed, batch_size: 2}\n";
    const CheckedPipeline checked = project.check(nodes);
    QCOMPARE(problems_of(checked), "");
    QCOMPARE(fields_of(checked, "rows"), "id: int64, price: float32");
    QCOMPARE(fields_of(checked, "pairs"), to_string(*project.run(nodes).elements.at(0).signature));
    QVERIFY(!checked.find("pairs")->facts.count);
  }

  void a_wrong_field_is_found_within_the_branch_and_after_it() {
    const Project project;
    project.write("a.csv", "id,price\n1,2\n");
    VERIFY_CONTAINS(
        problems_of(project.check(kTables + "  m: {type: map, input: mixed, fn: 'lambda prize, id: id'}\n")),
        "error m: ");
    VERIFY_CONTAINS(problems_of(project.check(R"(
  files: {type: list_files, pattern: "*.csv"}
  rows: {type: csv, path: "${item.path}"}
  m: {type: map, input: rows, fn: 'lambda prize, id: id'}
  mixed: {type: interleave, input: files, each: m}
)")),
                    "price");
  }

  void a_cache_after_randomness_is_refused() {
    const Project project;
    project.write("a.csv", "x\n1\n");
    VERIFY_CONTAINS(problems_of(project.check(
                        kTables + "  m: {type: map, input: mixed, fn: 'lambda x: x + random_uniform()'}\n"
                                  "  kept: {type: cache, input: m}\n")),
                    "error kept: it freezes the random choices of m");
  }

  void nested_branches_are_checked_too() {
    const Project project;
    project.write("one/a.csv", "x\n1\n");
    const CheckedPipeline checked = project.check(R"(
  rows: {type: csv, path: "${item.path}"}
  files: {type: list_files, pattern: "${item.folder}/a.csv"}
  inner: {type: interleave, input: files, each: rows}
  folders: {type: values, fields: {folder: [one]}}
  outer: {type: interleave, input: folders, each: inner}
)");
    QCOMPARE(fields_of(checked, "outer"), "x: int64");
  }

  void an_item_that_cannot_be_read_stops_nothing_that_would_have_run() {
    const Project project;
    project.write("b.csv", "x\n1\n");
    const auto reading = [&](const std::string& paths) {
      return project.check("\n  files: {type: values, fields: {path: [" + paths + R"(]}}
  rows: {type: csv, path: "${item.path}"}
  mixed: {type: interleave, input: files, each: rows}
)");
    };
    QCOMPARE(fields_of(reading("a.csv, b.csv"), "mixed"), "x: int64");
    const CheckedPipeline missing = reading("a.csv");
    QVERIFY(missing.runnable());
    VERIFY_CONTAINS(problems_of(missing), "warning rows: its first item cannot be read");
    VERIFY_CONTAINS(problems_of(missing), "a.csv");
  }

  void a_skipped_item_is_not_the_first() {
    const Project project;
    project.write("a.csv", "remark\nread me\n");
    project.write("b.csv", "x,y\n1,2\n");
    QCOMPARE(project
                 .run(R"(
  files: {type: list_files, pattern: "*.csv"}
  data: {type: skip, input: files, count: 1}
  rows: {type: csv, path: "${item.path}"}
  mixed: {type: interleave, input: data, each: rows}
  m: {type: map, input: mixed, fn: 'lambda x, y: {"value": x + y}'}
)")
                 .numbers(),
             Numbers{3});
  }

  void a_reader_that_two_interleaves_share_is_checked_only_if_they_agree() {
    const Project project;
    project.write("train.csv", "x,y\n1,2\n");
    const std::string nodes = R"(
  rows: {type: csv, path: "${item.path}"}
  train_files: {type: list_files, pattern: train.csv}
  train: {type: interleave, input: train_files, each: rows}
  test_files: {type: list_files, pattern: test.csv}
  test: {type: interleave, input: test_files, each: rows}
output: test
)";
    project.write("test.csv", "x,y\n3,4\n");
    QCOMPARE(fields_of(project.check(nodes), "test"), "x: int64, y: int64");
    project.write("test.csv", "other,columns,here\n3,4,5\n");
    QCOMPARE(fields_of(project.check(nodes), "test"), "unknown");
  }

  void later_items_keep_their_own_shapes_through_a_join() {
    const Trial trial(R"(
  sizes: {type: values, fields: {n: [2, 3]}}
  six: {type: range, stop: 6}
  groups: {type: batch, input: six, batch_size: "${item.n}", drop_remainder: true}
  mixed: {type: interleave, input: sizes, each: groups, cycle_length: 1}
  twice: {type: concatenate, inputs: [mixed, mixed]}
  sums: {type: map, input: twice, fn: 'lambda value: sum(value)'}
)");
    QCOMPARE(trial.numbers(), (Numbers{1, 5, 9, 3, 12, 1, 5, 9, 3, 12}));
  }

  void a_batch_of_images_is_warned_of_only_if_their_sizes_vary() {
    const Project project;
    const auto batched = [&](const std::string& type) {
      return problems_of(project.check(R"(
  photos: {type: image_folder, path: photos}
  pixels: {type: map, input: photos, fn: 'lambda image: decode_image(image)'}
  batches: {input: pixels, batch_size: 8, type: )" +
                                       type + "}\n"));
    };
    for (const char* name : {"photos/1.bmp", "photos/2.bmp"}) project.write(name, grey_bmp(4, 4, 9));
    QCOMPARE(batched("batch"), "");
    project.write("photos/3.bmp", grey_bmp(6, 4, 9));
    VERIFY_CONTAINS(batched("batch"),
                    "warning batches: image varies in size (uint8[4,4,3], then uint8[4,6,3])");
    QCOMPARE(batched("padded_batch"), "");
  }

  void two_chains_are_no_error_while_editing() {
    const std::string nodes = "\n  a: {type: range, stop: 3}\n  b: {type: range, stop: 4}\n";
    QVERIFY(!Project().check(nodes).runnable());
    QCOMPARE(problems_of(Project().check(nodes, {.editing = true})), "");
  }

  void a_missing_file_is_excused_for_a_variable_that_was_never_in_the_text() {
    Document document = Document::parse("headrace: 1\nnodes:\n  a: {type: range, stop: 3}\n");
    document.root()
        .set("variables", Value::map())
        .set("stats", Value::map())
        .set("file", Value::scalar("absent.json"));
    QCOMPARE(check_document(document, builtin_catalogue()).problems.at(0).variable, "stats");
    QCOMPARE(problems_of(check_document(document, builtin_catalogue(), {.output = "a"})), "");
  }
};

HEADRACE_SUITE(FirstItemTest);
#include "first_item_test.moc"
