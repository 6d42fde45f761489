#include "pipeline/variable_uses.h"

#include "core/text.h"
#include "pipeline/document/references.h"
#include "pipeline/document/variables.h"
#include "pipeline/storing/secrets.h"
#include "tests/support/suite.h"

using namespace headrace;
using testing::error_of;

namespace {

Document with_parameter(const std::string& name, const std::string& text) {
  Document document = Document::parse("headrace: 1\nvariables: {n: 4, split: 2}\nnodes: {m: {type: map}}\n");
  document.set_parameter("m", name, Value::scalar(text));
  return document;
}

std::string used_by(const std::string& text, const std::string& parameter = "fn") {
  const Document document = with_parameter(parameter, text);
  const std::set<std::string> used = variables_used_by(document, *document.node("m")->entry(parameter));
  return join(std::vector(used.begin(), used.end()), " ");
}

// The parameter once n has the new name, or else why it cannot have it.
std::string renamed(const std::string& text, const std::string& name = "size",
                    const std::string& parameter = "fn") {
  Document document = with_parameter(parameter, text);
  const std::string error = error_of([&] { rename_variable(document, "n", name); });
  return error.empty() ? document.parameter("m", parameter)->text : error;
}

}  // namespace

class VariableUsesTest : public QObject {
  Q_OBJECT

 private slots:
  void a_function_uses_only_its_free_names() {
    for (const char* function :
         {"lambda x: x  # n", "lambda x: x['n']", "lambda n: n", "lambda **n: n", "lambda x: x.n",
          "lambda x: f(x, n = 1)", "lambda x: split(x, ',')", "lambda x: [n for n in x]",
          "lambda x: f'{{n}} {x:n}'", "lambda x: né", "n = 1\ndef f(x): return n",
          "def f(x):\n if x: n = 1\n else: n = 2\n return n", "def f(x):\n for n in x: x = n\n return x"})
      QVERIFY2(used_by(function).empty(), function);
    for (const char* function :
         {"lambda x: x ==n", "lambda x: '#' * n", "lambda x: f'{n=}'", "lambda x, n=n: x",
          "lambda x: [n for n in n]", "lambda x: f(x, n=n)", "def f(x):\n n = n + 1\n return n",
          "def f(x):\n if False: n = 1\n return n", "def f(x):\n\treturn '''\n# ''' * n"})
      QVERIFY2(used_by(function) == "n", function);
  }

  void a_half_typed_function_is_judged_by_its_tokens() {
    QCOMPARE(used_by("lambda x: split(x.n, n = 1, 'n  # n"), "");
    QCOMPARE(renamed("lambda x: f(n, n=f'é{n}n', x.n # n"), "lambda x: f(size, n=f'é{size}n', x.n # n");
  }

  void a_parameter_uses_only_its_references() {
    QCOMPARE(used_by("${n.mean}/${split}", "path"), "n split");
    QCOMPARE(used_by("n $${n} ${nn} ${item.n} ${n", "path"), "");
    QCOMPARE(used_by("${n}", "note"), "");
    QCOMPARE(renamed("é${n}/$${n}/${n.a}/${nn}", "size", "path"), "é${size}/$${n}/${size.a}/${nn}");
    QVERIFY(refers_to_item(parse_yaml("{a: ['x${item.path}']}")));
    QVERIFY(!refers_to_item(Value::scalar("$${item.path}")));
  }

  void an_escaped_text_stands_for_itself() {
    for (const char* text : {"${n}", "$${n}", "$$${", "a${${b}}$"})
      QCOMPARE(Variables().substitute(Value::scalar(escape_references(text))).value.text, text);
  }

  void uses_are_followed_through_other_variables() {
    const Document document = Document::parse(
        "headrace: 1\nvariables: {a: 1, b: ['${a}'], a.c: 2}\n"
        "nodes: {m: {type: map, fn: 'lambda x: b'}, t: {type: take, count: '${a.c}'}}\n");
    QCOMPARE(uses_of(document, "a"), (std::vector<VariableUse>{{"", "b"}}));
    QCOMPARE(uses_of(document, "a", Uses::AlsoThroughVariables),
             (std::vector<VariableUse>{{"", "b"}, {"m", "fn"}}));
    QCOMPARE(uses_of(document, "a.c"), (std::vector<VariableUse>{{"t", "count"}}));
  }

  void renaming_finds_each_use_exactly() {
    QCOMPARE(renamed("lambda x: '😀😀😀😀' + f(n=n)  # n"), "lambda x: '😀😀😀😀' + f(n=size)  # n");
    QCOMPARE(renamed("lambda x: f'''\\t\\u00e9\n{n}{[n for n in x]}''' + rf'\\d{f\"{n}\"}'"),
             "lambda x: f'''\\t\\u00e9\n{size}{[n for n in x]}''' + rf'\\d{f\"{size}\"}'");
    QCOMPARE(renamed("def f(x):\n n = n + 1\n return n"), "def f(x):\n n = size + 1\n return n");
    QCOMPARE(renamed("lambda x: rf'{\\n}'"), "lambda x: rf'{\\size}'");
    QCOMPARE(renamed("lambda x: n", "größe"), "lambda x: größe");
  }

  void renaming_refuses_to_change_a_meaning() {
    VERIFY_CONTAINS(renamed("def f(size):\n return n"), "m: line 2 of its function already uses size");
    VERIFY_CONTAINS(renamed("def f(x):\n if x: size = 1\n return n"), "line 3 of its function already uses");
    VERIFY_CONTAINS(renamed("lambda x: pi", "pi"), "already uses pi");
    for (const char* function :
         {"def f(x):\n if False: n = 1\n return n", "def f(x):\n for i in x: n = n + i\n return x",
          "def f(x):\n while n: n = 0\n return x", "def g(): return n\nn = 1\ndef f(x): return g()"})
      VERIFY_CONTAINS(renamed(function), "n may be this variable or a local");
    VERIFY_CONTAINS(renamed("lambda x: n", "class"), "reserved word");
    VERIFY_CONTAINS(renamed("lambda x: n", "2n"), "could not use the name");
    VERIFY_CONTAINS(renamed("lambda x: n", "split"), "already a variable");
  }

  void only_variables_that_go_into_credentials_are_hidden() {
    const Document shown = without_secrets(
        Document::parse("headrace: 1\nvariables: {data: photos, a: first, b: second}\nnodes:\n"
                        "  r: {type: csv, path: 'https://me:${a}@host/data/x.csv'}\n"
                        "  m: {type: map, fn: \"lambda x: read_file(f'https://me:{b}@host/data')\"}\n"));
    QCOMPARE(to_flow_yaml(*shown.root().find("variables")), "{data: photos, a: hidden, b: hidden}");
  }
};

HEADRACE_SUITE(VariableUsesTest);
#include "variable_uses_test.moc"
