#include <QTextBlock>

#include "tests/support/suite.h"
#include "ui/code_editor/function_editor.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// In these texts, | stands for the cursor.
QStringList choices_in(QString text) {
  const ExternalNames external{.fields = {{"image"}, {"Sale Price"}, {"in"}}, .variables = {{"zz_size"}}};
  const auto cursor = static_cast<int>(text.indexOf('|'));
  QStringList names;
  for (const Completion& choice : completions_at(CodeTokens(text.remove('|')), cursor, external).choices)
    names << choice.name;
  return names;
}

QString parameter_in(QString text) {
  const auto cursor = static_cast<int>(text.indexOf('|'));
  const std::optional<CallHelp> call = call_at(CodeTokens(text.remove('|')), cursor);
  return call ? call->parameters.value(call->current) : "no call";
}

// The stretches of the text that are shown in that colour.
QStringList coloured(const QString& text, const QColor& colour) {
  FunctionEditor editor;
  QCoreApplication::processEvents();
  editor.setPlainText(text);
  QStringList found;
  for (QTextBlock block = editor.document()->begin(); block.isValid(); block = block.next()) {
    for (const QTextLayout::FormatRange& range : block.layout()->formats()) {
      if (range.format.foreground() == colour) found << block.text().mid(range.start, range.length);
    }
  }
  return found;
}

}  // namespace

class CodeEditorTest : public QObject {
  Q_OBJECT

 private slots:
  void highlighting_follows_the_lexer() {
    const QString text = "x = '😀#' + g(0x1F, .5e-3)  # if 'a'\ny = f'''a{len(x):>3}\nif{2}''' or None";
    QCOMPARE(coloured(text, theme().string), (QStringList{"'😀#'", "f'''a", ":>3", "if", "'''"}));
    QCOMPARE(coloured(text, theme().number), (QStringList{"0x1F", ".5e-3", "2"}));
    QCOMPARE(coloured(text, theme().keyword), (QStringList{"or", "None"}));
    QCOMPARE(coloured(text, theme().call), (QStringList{"g", "len"}));
    QCOMPARE(coloured(text, theme().muted), QStringList{"# if 'a'"});
  }

  void completion_offers_the_names_in_scope() {
    QCOMPARE(choices_in("def zz_f(zz_a, b=(zz_no, 1), **zz_b):  # zz_no = 1\n zz_c, zz_d = g(\n  zz_no=1)\n"
                        " for (i, zz_e) in zz_no: '😀'; f'{zz_|"),
             (QStringList{"zz_e", "zz_d", "zz_c", "zz_b", "zz_a", "zz_size", "zz_f"}));
    QVERIFY(choices_in("lambda x: x.sh|").contains("shape"));
    QVERIFY(choices_in("def g(a, zz_b=1): pass\nlambda x: g(x,  # why\n zz|").contains("zz_b="));
  }

  void completion_offers_fields_as_parameters_and_keys() {
    QCOMPARE(choices_in("def f(a=(1, 2), i|"), QStringList{"image"});
    QCOMPARE(choices_in("lambda |"), QStringList{"image"});
    QCOMPARE(choices_in("lambda **rest: rest['Sale P|"), QStringList{"Sale Price"});
  }

  void completion_keeps_out_of_the_way() {
    for (const char* text :
         {"# im|", "x = 'im|", "x = 'a'|", "x = 1.|", "x = 1e|", "def im|", "for a, im|", "def f(**re|"})
      QVERIFY2(choices_in(text).empty(), text);
  }

  void signature_help_marks_the_current_parameter() {
    const QString defined = "def g(a, b=(1, ','), c=3): pass\n";
    QCOMPARE(parameter_in(defined + "g([1, 2], lambda p, q: (p, |"), "b=(1, ',')");
    QCOMPARE(parameter_in(defined + "g(c = '😀,|"), "c=3");
    QCOMPARE(parameter_in(defined + "x.g(1, |)"), "c=3");
    QCOMPARE(parameter_in(defined + "g(1)|"), "no call");
    QCOMPARE(parameter_in("def resize(|"), "no call");
    QVERIFY(parameter_in("resize(x, |").startsWith("size"));
  }

  void a_problem_is_marked_at_its_character() {
    FunctionEditor editor;
    editor.setPlainText("lambda x: '😀😀' + wrong + 1");
    const Problem problem{.in_parameter = {1, 18}};
    editor.mark_problem(&problem);
    QCOMPARE(editor.extraSelections().front().cursor.selectedText(), "wrong");
  }

  void a_colon_indents_unless_it_is_in_a_comment() {
    FunctionEditor editor;
    for (const char* line : {"def f(x):", "# note:", "if x:  # why", "pass"}) {
      QTest::keyClicks(&editor, line);
      QTest::keyClick(&editor, Qt::Key_Return);
    }
    QTest::keyClick(&editor, Qt::Key_Backspace);
    QTest::keyClicks(&editor, "return x");
    QCOMPARE(editor.toPlainText(), "def f(x):\n    # note:\n    if x:  # why\n        pass\n    return x");
  }
};

}  // namespace headrace::ui

HEADRACE_SUITE(headrace::ui::CodeEditorTest);
#include "code_editor_test.moc"
