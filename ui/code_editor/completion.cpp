#include "ui/code_editor/completion.h"

#include <QSet>
#include <algorithm>

#include "function/reference.h"
#include "function/syntax/names.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

using Clause = CodeTokens::Clause;
using Token = CodeTokens::Token;

const std::vector<BuiltinEntry>& builtins() {
  static const std::vector<BuiltinEntry> kEntries = builtin_reference();
  return kEntries;
}

// The indices of the bracket at `open`, and of the commas directly within it that come before `end`.
std::vector<int> separators(const CodeTokens& code, int open, int end) {
  std::vector<int> found{open};
  for (int index = open + 1; index < end; ++index) {
    const Token& token = code[index];
    if (token.word == u"," && token.bracket == open && token.clause != Clause::LambdaParameters)
      found.push_back(index);
  }
  return found;
}

// The items between the bracket at `open` and its partner, as they are written.
QStringList items_in(const CodeTokens& code, int open) {
  std::vector<int> bounds = separators(code, open, code[open].partner);
  bounds.push_back(code[open].partner);
  QStringList items;
  for (size_t i = 1; i < bounds.size(); ++i) {
    const int begin = code[bounds[i - 1] + 1].begin;
    if (bounds[i] > bounds[i - 1] + 1)
      items << code.text().sliced(begin, code[bounds[i] - 1].end - begin).simplified();
  }
  return items;
}

bool is_whole_def(const CodeTokens& code, int name) {
  return code[name - 1].word == u"def" && code[name + 1].word == u"(" && code[name + 1].partner >= 0;
}

std::optional<CallHelp> help_for(const QString& name, const CodeTokens& code) {
  for (int index = 0; index < code.size(); ++index) {
    if (code[index].word == name && is_whole_def(code, index))
      return CallHelp{name, items_in(code, index + 1)};
  }
  const auto builtin = std::ranges::find(builtins(), name.toStdString(), &BuiltinEntry::name);
  if (builtin == builtins().end()) return std::nullopt;
  return CallHelp{name, items_in(CodeTokens('(' + qstring(builtin->parameters) + ')'), 0), -1,
                  qstring(builtin->help)};
}

QString name_of_parameter(const QString& parameter) { return parameter.section('=', 0, 0).trimmed(); }

QString signature_of(const CallHelp& call) { return call.name + '(' + call.parameters.join(", ") + ')'; }

// Whether a name that follows this token is a new parameter.
bool starts_parameter(const Token& token) {
  return (token.clause == Clause::DefParameters || token.clause == Clause::LambdaParameters) &&
         (token.word == u"(" || token.word == u"," || token.word == u"lambda" || token.word == u"**");
}

// The parameters, loop variables and assigned names among the tokens up to `last`, latest first.
QStringList locals_up_to(const CodeTokens& code, int last) {
  QStringList names;
  bool in_targets = false;  // of an assignment, whose = has been passed on the way back
  for (int index = last; index >= 0; --index) {
    const Token& token = code[index];
    const Token& previous = code[index - 1];
    if (token.is_name() && (in_targets || token.clause == Clause::LoopTarget || starts_parameter(previous)))
      names << token.word;
    if (!token.is_name() && token.word != u",")
      in_targets = token.word == u"=" && token.bracket < 0 && token.clause == Clause::None;
  }
  return names;
}

// Ranks the choices that match what has been typed: an exact match, then names that start with it, then names
// with a later word that does.
class Choices {
 public:
  explicit Choices(QString typed) : typed_(std::move(typed)) {}

  void offer(Completion choice) {
    const int rank = choice.name == typed_                                     ? 0
                     : choice.name.startsWith(typed_, Qt::CaseInsensitive)     ? 1
                     : typed_.size() > 1 && choice.name.contains('_' + typed_) ? 2
                                                                               : -1;
    if (choice.inserted.isEmpty()) choice.inserted = choice.name;
    if (rank < 0 || seen_.contains(choice.inserted)) return;
    seen_.insert(choice.inserted);
    ranks_[rank].push_back(std::move(choice));
  }

  void offer_field(const ExternalNames::Name& field) {
    offer({field.name, "field", {}, field.name + ": " + field.detail, "A field of the input."});
  }

  void offer_builtins(bool has_bracket) {
    for (const BuiltinEntry& builtin : builtins()) {
      const QString name = qstring(builtin.name);
      offer({name, "built-in", has_bracket ? name : name + '(',
             name + '(' + qstring(builtin.parameters) + ')', qstring(builtin.help)});
    }
  }

  std::vector<Completion> all() const {
    std::vector<Completion> choices;
    for (const auto& rank : ranks_) choices.insert(choices.end(), rank.begin(), rank.end());
    return choices;
  }

 private:
  QString typed_;
  QSet<QString> seen_;
  std::vector<Completion> ranks_[3];
};

// Offers the input's fields within the quotes of a subscript, as in `rest["Sale Price"]`.
Completions keys_at(const CodeTokens& code, int cursor, const ExternalNames& external) {
  const int index = code.index_before(cursor);
  const Token& key = code[index];
  const bool is_past_it = cursor == key.end && key.missing_quote.isEmpty();
  if (is_past_it || code.text()[key.begin].isLetter() || code[index - 1].word != u"[" ||
      !code[index - 2].is_name())
    return {};
  Choices choices(code.text().sliced(key.begin + 1, cursor - key.begin - 1));
  for (const ExternalNames::Name& field : external.fields) choices.offer_field(field);
  return {key.begin + 1, choices.all()};
}

void offer_names(Choices& choices, const CodeTokens& code, int last, const ExternalNames& external) {
  for (const QString& name : locals_up_to(code, last)) {
    const auto field = std::ranges::find(external.fields, name, &ExternalNames::Name::name);
    field == external.fields.end() ? choices.offer({name, "local"}) : choices.offer_field(*field);
  }
  for (const ExternalNames::Name& variable : external.variables)
    choices.offer({variable.name,
                   "variable",
                   {},
                   variable.name + " = " + variable.detail,
                   "A variable of the pipeline."});
  for (int index = 0; index < last; ++index) {
    if (!is_whole_def(code, index) || code[index + 1].partner > last) continue;
    const QString& name = code[index].word;
    choices.offer({name, "function", name + '(', "def " + signature_of({name, items_in(code, index + 1)})});
  }
  for (const std::string_view keyword : fn::kKeywords) choices.offer({qstring(keyword), "keyword"});
}

void offer_keyword_arguments(Choices& choices, const CallHelp& call) {
  for (const QString& parameter : call.parameters) {
    if (parameter.contains('='))
      choices.offer({name_of_parameter(parameter) + '=', "argument", {}, signature_of(call), call.help});
  }
}

}  // namespace

std::optional<CallHelp> call_at(const CodeTokens& code, int cursor) {
  const int last = code.index_before(cursor);
  int open = code[last].bracket;
  while (open >= 0 && (code[open].word != u"(" || !code[open - 1].is_name())) open = code[open - 1].bracket;
  if (open < 0 || code[open].clause == Clause::DefParameters) return std::nullopt;
  std::optional<CallHelp> call = help_for(code[open - 1].word, code);
  if (!call) return call;

  const std::vector<int> starts = separators(code, open, last + 1);
  const int argument = starts.back() + 1;
  const bool is_named = argument < last && code[argument + 1].word == u"=";
  const bool is_method = code[open - 2].word == u".";  // x.f(a) is f(x, a)
  const auto position = std::ssize(starts) - (is_method ? 0 : 1);
  for (int i = 0; i < call->parameters.size() && call->current < 0; ++i) {
    const QString& parameter = call->parameters[i];
    if (is_named ? name_of_parameter(parameter) == code[argument].word
                 : i == position || (i < position && parameter.startsWith('*')))
      call->current = i;
  }
  return call;
}

Completions completions_at(const CodeTokens& code, int cursor, const ExternalNames& external) {
  const Token& typed = code.at(cursor - 1);
  if (typed.is_string()) return keys_at(code, cursor, external);
  const int start = typed.kind == CodeTokens::Kind::Name ? typed.begin : cursor;
  const int last = code.index_before(start);
  const Token& previous = code[last];
  const bool makes_up_a_name = previous.word == u"def" || previous.clause == Clause::LoopTarget ||
                               (previous.word == u"**" && starts_parameter(previous));
  if (typed.kind == CodeTokens::Kind::Comment || typed.is_number() || makes_up_a_name) return {};

  Choices choices(code.text().sliced(start, cursor - start));
  const bool has_bracket = code.at(cursor).word == u"(";
  if (starts_parameter(previous)) {
    for (const ExternalNames::Name& field : external.fields) {
      if (fn::is_name(field.name.toStdString())) choices.offer_field(field);
    }
  } else if (previous.word == u".") {
    for (const char* name : {"shape", "ndim", "size", "dtype", "T"}) choices.offer({name, "attribute"});
    choices.offer_builtins(has_bracket);
  } else {
    offer_names(choices, code, last, external);
    const bool starts_argument =
        code[previous.bracket].word == u"(" && (previous.word == u"(" || previous.word == u",");
    if (const std::optional<CallHelp> call = starts_argument ? call_at(code, start) : std::nullopt)
      offer_keyword_arguments(choices, *call);
    choices.offer_builtins(has_bracket);
    for (const auto& number : fn::kNamedNumbers) choices.offer({qstring(number.first), "number"});
  }
  return {start, choices.all()};
}

}  // namespace headrace::ui
