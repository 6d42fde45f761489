#include <random>

#include "nodes/catalogue.h"
#include "pipeline/edits.h"
#include "tests/support/suite.h"

using namespace headrace;
using testing::error_of;

namespace {

const std::string kSample =
    "# Größe: a pipeline with comments.\n"
    "headrace: 1\n"
    "variables: {data: photos, batch: 64}   # kept\n"
    "nodes:\n"
    "  # The source.\n"
    "  files:   {type: image_folder, path: \"${data}\"}\n"
    "  augment:\n"
    "    type: map\n"
    "    input: files  # wired\n"
    "    fn: |  # the recipe\n"
    "      def augment(image):\n"
    "          return image\n"
    "\n"
    "  batches: {type: batch, input: augment, batch_size: 8}  # last\n"
    "output: batches\n";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string parse_error(const std::string& text) {
  try {
    Document::parse(text);
  } catch (const Error& error) {
    return Document().describe(error.problem);
  }
  return {};
}

void edit_at_random(Document& document, std::mt19937& random) {
  static const std::vector<std::string> kTexts{
      "1",    "no", "",    "a: b",   "${x}", "two\nlines\n", " padded\n\n", "é # ü",
      "null", "[",  "'\"", "\x7f\t", "-"};
  const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
  const Catalogue& catalogue = builtin_catalogue();
  const auto ids = document.node_ids();
  const std::string id = ids.empty() ? "" : pick(ids);
  switch (ids.size() < 2 ? 0 : random() % 8) {
    case 0:
      add_starter_node(document, pick(catalogue.descriptors()));
      break;
    case 1:
      if (Value* nodes = document.root().find("nodes")) nodes->erase(id);
      document.set_position(id, std::nullopt);
      break;
    case 2:
      rename_node(document, catalogue, id,
                  document.unused_id(pick(std::vector<std::string>{"new", "a b", "x:y"})));
      break;
    case 3:
      document.set_position(id, CanvasPoint{random() % 100 * 1.0, -3});
      break;
    case 4:
      connect(document, catalogue, {pick(ids), id, "input"});
      break;
    case 5:
      document.set_parameter(id, pick(std::vector<std::string>{"note", "fn", "input"}), {});
      break;
    default:
      document.set_parameter(id, pick(std::vector<std::string>{"note", "fn", "path"}),
                             Value::scalar(pick(kTexts)));
  }
}

}  // namespace

class DocumentTest : public QObject {
  Q_OBJECT

 private slots:
  void a_one_value_edit_is_a_one_line_diff_data() {
    QTest::addColumn<QString>("line_break");
    QTest::newRow("plain") << "\n";
    QTest::newRow("from Windows") << "\r\n";
  }

  void a_one_value_edit_is_a_one_line_diff() {
    QFETCH(QString, line_break);
    const auto as_saved = [&](const std::string& text) {
      return (line_break == "\n" ? "" : "\xEF\xBB\xBF") + replaced(text, "\n", line_break.toStdString());
    };
    const auto verify_edit = [&](const char* id, const char* name, const Value& value,
                                 const std::string& from, const std::string& to) {
      Document document = Document::parse(as_saved(kSample));
      document.set_parameter(id, name, value);
      QCOMPARE(document.to_text(), as_saved(replaced(kSample, from, to)));
    };
    verify_edit("batches", "batch_size", Value::scalar("16"), "size: 8", "size: 16");
    verify_edit("batches", "drop_remainder", Value::scalar("true"), "size: 8",
                "size: 8, drop_remainder: true");
    verify_edit("batches", "input", {}, "input: augment, ", "");
    verify_edit("augment", "input", {}, "    input: files  # wired\n", "");
    verify_edit("augment", "on_error", Value::scalar("skip"), "return image\n",
                "return image\n    on_error: skip\n");
    verify_edit("augment", "fn", Value::scalar("def augment(image):\n    return 1\n"), "return image",
                "return 1");
  }

  void renaming_follows_references_and_keeps_comments() {
    Document document = Document::parse(kSample);
    rename_node(document, builtin_catalogue(), "files", "photos");
    rename_node(document, builtin_catalogue(), "batches", "b");
    document.set_parameter("b", "batch_size", Value::scalar("9"));
    QCOMPARE(document.to_text(),
             replaced(replaced(replaced(kSample, "files", "photos"), "batches", "b"), "size: 8", "size: 9"));
    VERIFY_CONTAINS(error_of([&] { rename_node(document, builtin_catalogue(), "b", "photos"); }), "already");
  }

  void any_edits_save_whole_and_keep_other_comments() {
    for (unsigned seed = 0; seed < 300; ++seed) {
      std::mt19937 random(seed);
      Document document = Document::parse(kSample);
      for (int save = 0; save < 3; ++save) {
        for (unsigned edit = 0; edit <= seed % 5; ++edit) edit_at_random(document, random);
        const std::string text = document.to_text();
        QVERIFY2(parse_yaml(text) == document.root(), text.c_str());
        QVERIFY2(text.find("}   # kept") != std::string::npos, text.c_str());
        document = Document::parse(text);
      }
    }
  }

  void editing_an_anchor_leaves_its_aliases_as_they_were() {
    Document document = Document::parse(
        "headrace: 1 # kept\nnodes:\n  a: {type: range, stop: &n 5}\n  b: {type: range, stop: *n}\n");
    document.set_parameter("a", "stop", Value::scalar("6"));
    QCOMPARE(document.to_text(),
             "headrace: 1 # kept\nnodes:\n  a: {type: range, stop: 6}\n  b: {type: range, stop: 5}\n");
  }

  void json_stays_json() {
    Document document = Document::parse(R"({"headrace": 1, "nodes": {"a": {"type": "range", "stop": 5}}})");
    document.set_parameter("a", "field", Value::scalar("x"));
    QCOMPARE(document.to_text(),
             R"({"headrace": 1, "nodes": {"a": {"type": "range", "stop": 5, "field": "x"}}})"
             "\n");
  }

  void json_spellings_that_yaml_lacks_are_read() {
    const Document document = Document::parse("{\"a\": \"\\ud83d\\ude00 \\\\ud83d \xc2\x85\x7f\"}");
    QCOMPARE(document.root().find("a")->text, "\xf0\x9f\x98\x80 \\ud83d \xc2\x85\x7f");
  }

  void wires_are_added_and_removed() {
    const Catalogue& catalogue = builtin_catalogue();
    Document document = Document::parse(kSample);
    const std::string zip = add_starter_node(document, *catalogue.find("zip"));
    for (const char* from : {"files", "augment", "files"})
      headrace::connect(document, catalogue, {from, zip, "inputs"});
    QVERIFY(Wiring(wires_of(document, catalogue)).upstream_of(zip).contains("files"));
    QVERIFY(!Wiring(wires_of(document, catalogue)).upstream_of("batches").contains(zip));
    const std::vector<Wire> wires = wires_of(document, catalogue);
    for (const Wire& wire : std::vector(wires.rbegin(), wires.rend())) {
      if (wire.from == "files") headrace::disconnect(document, wire);
    }
    QVERIFY(wires_of(document, catalogue) ==
            (std::vector<Wire>{{"augment", "batches", "input"}, {"augment", zip, "inputs"}}));
  }

  void a_new_node_does_not_come_between_a_comment_and_its_node() {
    Document document =
        Document::parse("headrace: 1\nnodes:\n  a: {type: range}\n  # About c.\n  c: {type: take}\n");
    auto& nodes = document.root().find("nodes")->entries;
    nodes.insert(nodes.begin() + 1, {"b", parse_yaml("{type: cache}")});
    VERIFY_CONTAINS(document.to_text(), "b: {type: cache}\n  # About c.\n  c:");
  }

  void moving_keeps_relative_paths_on_their_data() {
    Document document = Document::parse(kSample, "/nowhere/work/train.yaml");
    document.add_node("list", "list_files");
    document.set_parameter("list", "pattern",
                           parse_yaml("[\"${data}/*.png\", more/*, /fixed, s3://bucket/a]"));
    move_document(document, builtin_catalogue(), "/nowhere/other/train.yaml");
    QCOMPARE(document.root().find("variables")->find("data")->text, "../work/photos");
    QCOMPARE(
        to_flow_yaml(*document.parameter("list", "pattern")),
        "[\"${data}/*.png\", ../work/more/*, /fixed, " + to_flow_yaml(Value::scalar("s3://bucket/a")) + "]");
  }

  void moving_follows_a_path_into_a_map() {
    Document document = Document::parse(
        "headrace: 1\nvariables: {data: {train: t.csv, note: x}}\nnodes: {a: {type: csv, path: "
        "'${data.train}'}}",
        "/nowhere/work/a.yaml");
    move_document(document, builtin_catalogue(), "/nowhere/other/a.yaml");
    QCOMPARE(to_flow_yaml(*document.root().find("variables")), "{data: {train: ../work/t.csv, note: x}}");
  }

  void what_cannot_be_read_says_why_and_where() {
    VERIFY_CONTAINS(parse_error("headrace: 2\nnodes: {}"), "untitled:1:11: this file has format version 2");
    VERIFY_CONTAINS(parse_error("a: 1\nb: 2\na: 3"), ":3:1: duplicate key a: it is also on line 1");
    VERIFY_CONTAINS(parse_error("a: {path: ${data}}"), R"(must be quoted: "${data}")");
    VERIFY_CONTAINS(parse_error("a:\n\tb: 1"), "not tabs");
    VERIFY_CONTAINS(parse_error("a: 1\nb:\xC2\xA0"
                                "2\nc: 3"),
                    "no-break space");
    VERIFY_CONTAINS(parse_error("```yaml\na: 1\n```"), "Markdown");
    VERIFY_CONTAINS(parse_error("fn: lambda x: x"), "A function must be quoted");
    VERIFY_CONTAINS(parse_error("a: 1\nb: caf\xe9 x"), ":2:1: this is not plain UTF-8");
    VERIFY_CONTAINS(parse_error("a: 1\n---\nb: 2"), "second document");
    VERIFY_CONTAINS(parse_error(""), "not a pipeline");
    VERIFY_CONTAINS(parse_error("a: " + std::string(100'000, '[')), "nested too deeply");
  }

  void aliases_cannot_fill_memory() {
    std::string text = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
    for (int level = 1; level < 20; ++level)
      text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
    VERIFY_CONTAINS(parse_error(text), "aliases expanded");
  }
};

HEADRACE_SUITE(DocumentTest);
#include "document_test.moc"
