#include "ui/code_editor/code_tokens.h"

#include <algorithm>

#include "ui/style/text.h"

namespace headrace::ui {

CodeTokens::CodeTokens(QString text) : text_(std::move(text)) {
  const std::string utf8 = text_.toStdString();
  size_t bytes = 0;
  int units = 0;
  const auto place_of = [&](size_t offset) {
    for (; bytes < offset; ++bytes) {
      const auto byte = static_cast<uint8_t>(utf8[bytes]);
      // A character of four bytes takes two units, and a continuation byte takes none.
      units += byte >= 0xF0 ? 2 : (byte & 0xC0) == 0x80 ? 0 : 1;
    }
    return units;
  };
  for (const fn::Token& token : fn::tokenize_draft(utf8)) {
    const bool is_word = token.kind == Kind::Name || token.kind == Kind::Operator;
    (token.kind == Kind::Comment ? comments_ : tokens_)
        .push_back({token.kind, place_of(token.begin), place_of(token.end),
                    is_word ? qstring(token.text) : QString(), qstring(token.missing_quote),
                    token.kind == Kind::Name && fn::is_keyword(token.text)});
  }
  find_brackets_and_clauses();
}

void CodeTokens::find_brackets_and_clauses() {
  const QStringView opening = u"([{";
  const QStringView closing = u")]}";
  const CodeTokens& all = *this;
  for (int index = 0; index < size(); ++index) {
    Token& token = tokens_[index];
    const Token& previous = all[index - 1];
    const QChar sign = token.kind == Kind::Operator ? token.word[0] : QChar(' ');
    token.bracket = previous.bracket;
    token.clause = previous.clause;
    if (opening.contains(sign)) {
      token.bracket = index;
      if (token.clause != Clause::LoopTarget)
        token.clause = all[index - 2].word == u"def" ? Clause::DefParameters : Clause::None;
    } else if (const int open = previous.bracket; open >= 0 && closing.contains(sign)) {
      if (closing.indexOf(sign) == opening.indexOf(all[open].word[0])) {
        token.partner = open;
        tokens_[open].partner = index;
      }
      token.bracket = all[open - 1].bracket;
      token.clause = all[open - 1].clause;
    } else if (token.word == u"lambda" || token.word == u"for") {
      token.clause = token.word == u"for" ? Clause::LoopTarget : Clause::LambdaParameters;
    } else if (token.kind == Kind::Newline || (token.word == u"in" && token.clause == Clause::LoopTarget) ||
               (sign == ':' && token.clause == Clause::LambdaParameters)) {
      token.clause = Clause::None;
    }
  }
}

const CodeTokens::Token& CodeTokens::operator[](int index) const {
  static const Token kNone;
  return index >= 0 && index < size() ? tokens_[index] : kNone;
}

int CodeTokens::index_before(int place) const {
  return static_cast<int>(std::ranges::lower_bound(tokens_, place, {}, &Token::begin) - tokens_.begin()) - 1;
}

const CodeTokens::Token& CodeTokens::at(int place) const {
  for (const std::vector<Token>* tokens : {&tokens_, &comments_}) {
    const auto found = std::ranges::upper_bound(*tokens, place, {}, &Token::end);
    if (found != tokens->end() && found->begin <= place) return *found;
  }
  return (*this)[-1];
}

}  // namespace headrace::ui
