#include "pipeline/check.h"

#include "nodes/catalogue.h"
#include "pipeline/setup.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace;

namespace {

struct Checked {
  explicit Checked(const std::string& body, const CheckOptions& options = {},
                   const std::filesystem::path& path = "p.yaml")
      : document(Document::parse("headrace: 1\n" + body, path)),
        pipeline(check_document(document, builtin_catalogue(), options)) {
    for (const Problem& problem : pipeline.problems) problems += document.describe(problem) + '\n';
  }

  const Parameters& parameters(const char* id) const { return pipeline.find(id)->setup->parameters; }

  Document document;
  CheckedPipeline pipeline;
  std::string problems;
};

}  // namespace

class CheckTest : public QObject {
  Q_OBJECT

 private slots:
  void every_problem_comes_at_once_with_its_place() {
    QCOMPARE(Checked("sede: 3\n"
                     "nodes:\n"
                     "  a: {type: rnage}\n"
                     "  b: {type: batch, input: a, batchsize: 2}\n"
                     "  c: {type: take, input: bb, count: many}\n")
                 .problems,
             "p.yaml:2:1: unknown key sede. Did you mean seed?\n"
             "p.yaml:4:13: a: unknown type rnage. Did you mean range?\n"
             "p.yaml:5:30: b: batch has no parameter batchsize. Did you mean batch_size?\n"
             "p.yaml:5:3: b: batch_size is missing: elements in each batch.\n"
             "p.yaml:6:37: c: count must be a whole number, not many.\n"
             "p.yaml:6:26: c: there is no node called bb. Did you mean b?\n");
  }

  void mistakes_are_named_data() {
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("message");
    const auto row = [](const char* nodes, const char* message) {
      QTest::newRow(message) << nodes << message;
    };
    row("a: {type: take, input: b, count: 1}, b: {type: take, input: a, count: 1}", "makes a loop");
    row("a: {type: range, stop: 1}, b: {type: range, stop: 1}", "nothing reads a or b");
    row("a: {type: range, stop: 1, step: 0}", "step cannot be 0");
    row("a: {type: range, stop: }", "stop has no value");
    row("a: {type: range, stop: 1.5}", "a whole number, not 1.5");
    row("a: {type: range, stop: '${n}'}", "no variable called n");
    row("a: {type: range, stop: '${item.n}'}", "only has a value in the `each` branch");
    row("a: {type: range, stop: 1}, b: {type: range, stop: '${item.valu}'}, c: {type: interleave, input: a, "
        "each: b}",
        "Did you mean value?");
    row("a: {type: range, stop: 1, bypass: true}", "a source cannot be bypassed");
    row("a: {type: range, stop: 1}, b: {type: batch, input: a, batch_size: 0}", "at least 1, not 0");
    row("a: {type: range, stop: 1}, b: {type: consumer, input: a}, c: {type: cache, input: b}",
        "b is a consumer");
    row("a: {type: range, stop: 1}, b: {type: zip, inputs: [a, a]}", "both have a field called value");
    row("a: {type: range, stop: 1}, b: {type: repeat, input: a}, c: {type: shuffle, input: b, buffer_size: "
        "all}",
        "never ends");
    row("a: {type: cache}", "input is not connected");
    row("a: {type: image_folder, path: nowhere}", "the folder nowhere does not exist");
    row("a: {type: list_files, pattern: 's3://bucket/x'}", "has not been allowed to reach");
    row("a: {type: values, fields: {x: [1, two]}}", "two is bytes, but earlier values are int64");
    row("a: {type: values, fields: {x: [1, 2], y: [1]}}", "y has 1 row, but x has 2");
    row("a: {type: values, fields: {x: [[[1], [2, 3]]]}}", "must have the same length");
    row("a: {type: values, fields: {x: [18446744073709551615]}}", "does not fit in int64");
    row("a: 3", "a node needs a type");
  }

  void mistakes_are_named() {
    QFETCH(QString, nodes);
    QFETCH(QString, message);
    const Checked checked("nodes: {" + nodes.toStdString() + "}");
    QVERIFY(!checked.pipeline.runnable());
    VERIFY_CONTAINS(checked.problems, message.toStdString());
  }

  void a_mistake_in_a_function_points_into_the_file() {
    VERIFY_CONTAINS(Checked("nodes:\n"
                            "  a: {type: range, stop: 1}\n"
                            "  b:\n"
                            "    type: map\n"
                            "    input: a\n"
                            "    fn: |\n"
                            "      def f(x):\n"
                            "          return 1 + nope\n")
                        .problems,
                    "p.yaml:9:22: b: ");
    VERIFY_CONTAINS(
        Checked("nodes:\n  a: {type: range, stop: 1}\n  b: {type: map, input: a, fn: 'lambda x: nope'}")
            .problems,
        "p.yaml:4:43: b: ");
  }

  void values_are_read_as_people_type_them() {
    const Checked checked(
        "nodes:\n"
        "  a: {type: range, stop: 1e3, start: '010', step: +1_0, field: no}\n"
        "  b: {type: Shuffle, input: a, buffer_size: ALL, reshuffle_each_epoch: No}\n"
        "  c: {type: repeat, input: b, count: None, note: 'costs ${nothing}'}");
    QCOMPARE(checked.problems, "");
    QCOMPARE(checked.pipeline.find("a")->facts.count, 99);
    QCOMPARE(to_string(*checked.pipeline.find("a")->facts.signature), "no: int64");
    QCOMPARE(checked.pipeline.find("c")->facts.count, kEndless);
  }

  void variables_keep_their_type_and_build_on_one_another() {
    const testing::Scratch scratch;
    scratch.write("stats.json", R"({"rows": [1.5, 2], "n": 7})");
    const Checked checked(
        "variables: {stats: {file: stats.json}, stem: x, name: '${stem}_${stats.n}$${', code: '007'}\n"
        "nodes:\n"
        "  a: {type: values, fields: {f: '${stats.rows}', t: ['${code}', '${name}']}}\n"
        "  b: {type: range, stop: '${stats.n}', field: '${name}'}\n"
        "output: b",
        {}, scratch.path("p.yaml"));
    QCOMPARE(checked.problems, "");
    QCOMPARE(to_string(*checked.pipeline.find("a")->facts.signature), "f: float32, t: bytes");
    QCOMPARE(checked.parameters("b").text("field"), "x_7${");
  }

  void variables_cannot_fill_memory() {
    std::string variables = "variables:\n  v0: " + std::string(1000, 'x') + '\n';
    for (int level = 1; level < 60; ++level)
      variables += fmt::format("  v{0}: '${{v{1}}}${{v{1}}}'\n", level, level - 1);
    VERIFY_CONTAINS(Checked(variables + "nodes: {a: {type: range, stop: 1}}").problems, "grows too large");
  }

  void a_path_from_the_command_line_starts_from_the_current_folder() {
    const testing::Scratch scratch;
    scratch.write("pipelines/data/beside_the_file");
    scratch.write("data/beside_the_user");
    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(scratch.path());
    const auto file_with = [](const std::vector<Override>& overrides) {
      const Checked checked(
          "variables: {d: data, all: ['${d}/*']}\nnodes: {a: {type: list_files, pattern: '${all}'}}",
          {.overrides = overrides}, "pipelines/p.yaml");
      return std::filesystem::path(checked.parameters("a").files("pattern").at(0).path).filename().string();
    };
    const std::vector found{file_with({}), file_with({{"d", "data"}}), file_with({{"a.pattern", "data/*"}})};
    std::filesystem::current_path(before);
    QCOMPARE(found, (std::vector<std::string>{"beside_the_file", "beside_the_user", "beside_the_user"}));
  }

  void a_misspelt_override_is_refused() {
    const std::string body = "variables: {batch: 1}\nnodes: {numbers: {type: range, stop: 1}}";
    VERIFY_CONTAINS(Checked(body, {.overrides = {{"bacth", "2"}}}).problems, "Did you mean batch?");
    VERIFY_CONTAINS(Checked(body, {.overrides = {{"number.stop", "2"}}}).problems, "Did you mean numbers?");
    VERIFY_CONTAINS(Checked(body, {.overrides = {{"numbers.stp", "2"}}}).problems, "no parameter stp");
  }

  void missing_data_off_the_way_to_the_output_only_warns() {
    const Checked checked(
        "nodes: {a: {type: range, stop: 1}, b: {type: image_folder, path: nowhere}}\noutput: a");
    QVERIFY(checked.pipeline.runnable());
    VERIFY_CONTAINS(checked.problems, "b: warning: the folder nowhere");
  }

  void what_spoils_training_is_pointed_out() {
    const testing::Scratch scratch;
    for (int index = 0; index < 40; ++index) scratch.write(fmt::format("photos/{}/{}.jpg", index % 2, index));
    const Checked checked(
        "nodes:\n"
        "  a: {type: image_folder, path: photos}\n"
        "  b: {type: shuffle, input: a, buffer_size: 5}\n"
        "  c: {type: cache, input: b}",
        {}, scratch.path("p.yaml"));
    QVERIFY(!checked.pipeline.runnable());
    VERIFY_CONTAINS(checked.problems, "b: warning: the input is sorted by class");
    VERIFY_CONTAINS(checked.problems, "c: it freezes the random choices of b");
  }
};

HEADRACE_SUITE(CheckTest);
#include "check_test.moc"
