#include "function/syntax/lexer.h"

#include <random>

#include "function/syntax/parser.h"
#include "tests/support/suite.h"

using namespace headrace;

namespace {

std::string draft_tokens(const std::string& source) {
  std::string shown;
  for (const fn::Token& token : fn::tokenize_draft(source))
    shown += source.substr(token.begin, token.end - token.begin) + '|';
  return shown;
}

}  // namespace

class LexerTest : public QObject {
  Q_OBJECT

 private slots:
  void a_draft_keeps_comments_and_survives_mistakes() {
    QCOMPARE(draft_tokens("é = 0x $ ) '\\x' # (\n   f('a"), "é|=|0x|)|'\\x'|# (||f|(|'a|");
    QCOMPARE(fn::tokenize_draft("'''a\n'").back().missing_quote, "'''");
  }

  void a_draft_opens_up_f_strings() {
    QCOMPARE(draft_tokens("f'{{é\\t{a[0]:#x} {b=}'"), "f'{{é\\t|{|a|[|0|]|:#x|}| |{|b|=|}|'|");
    QCOMPARE(draft_tokens("f'a{g(x"), "f'a|{|g|(|x||");
  }

  void the_tokens_of_any_draft_are_in_order() {
    const std::vector<std::string> pieces{"f'", "rf\"", "'", "\"", "'''", "{", "}", "(", ")",    "\\", "\\x4",
                                          "\n", " ",    "#", ":",  "=",   "é", "a", "1", "\xC3", "$",  "."};
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    for (int round = 0; round < 20'000; ++round) {
      std::string source;
      while (random() % 16 != 0) source += pieces[random() % pieces.size()];
      size_t end = 0;
      for (const fn::Token& token : fn::tokenize_draft(source)) {
        QVERIFY2(end <= token.begin && token.begin <= token.end && token.end <= source.size(),
                 source.c_str());
        end = token.end;
      }
    }
  }

  void an_error_in_an_f_string_has_its_exact_position() {
    TextPosition position;
    try {
      fn::parse_module("lambda x: f'''\né\\t{x y}'''");
    } catch (const Error& error) {
      position = error.problem.in_parameter;
    }
    QCOMPARE(position, (TextPosition{2, 7}));
  }
};

HEADRACE_SUITE(LexerTest);
#include "lexer_test.moc"
