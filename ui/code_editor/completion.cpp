#include "ui/code_editor/completion.h"

#include <QRegularExpression>
#include <QSet>
#include <algorithm>

#include "function/reference.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

const QString kOpening = "([{";
const QString kClosing = ")]}";

const std::vector<BuiltinEntry>& builtins() {
  static const std::vector<BuiltinEntry> kEntries = builtin_reference();
  return kEntries;
}

int word_start(const QString& code, int end) {
  while (end > 0 && is_word_character(code[end - 1])) --end;
  return end;
}

QString word_before(const QString& code, int end) {
  const int start = word_start(code, end);
  return code.sliced(start, end - start);
}

// Blanks the string that opens at `start`, and returns where it ends.
int blank_string(const QString& text, int start, QString& code) {
  const QString triple(3, text[start]);
  const QString quote = QStringView(text).sliced(start).startsWith(triple) ? triple : QString(text[start]);
  const QString prefix = word_before(text, start).toLower();
  const bool formats = prefix == "f" || prefix == "rf" || prefix == "fr";
  int at = start + quote.size();
  code.replace(start, quote.size(), QString(quote.size(), '"'));
  for (int braces = 0; at < text.size() && (quote.size() == 3 || text[at] != '\n'); ++at) {
    if (QStringView(text).sliced(at).startsWith(quote)) {
      code.replace(at, quote.size(), QString(quote.size(), '\''));
      return at + quote.size();
    }
    const bool doubled = braces == 0 && at + 1 < text.size() && text[at] == '{' && text[at + 1] == '{';
    if (formats && !doubled && text[at] == '{') ++braces;
    if (braces == 0) code[at] = '"';
    if (braces > 0 && text[at] == '}') --braces;
    if ((doubled || text[at] == '\\') && at + 1 < text.size()) code[++at] = '"';
  }
  return at;
}

// The bracket that is still open at `place`, or -1.
int enclosing_bracket(const QString& code, int place) {
  for (int depth = 0; --place >= 0;) {
    if (kClosing.contains(code[place])) ++depth;
    if (kOpening.contains(code[place]) && depth-- == 0) return place;
  }
  return -1;
}

// At the commas that no bracket or quote holds.
QStringList split_arguments(const QString& text) {
  const QString code = code_only(text);
  QStringList parts{""};
  for (int at = 0, depth = 0; at < code.size(); ++at) {
    depth += kOpening.contains(code[at]) ? 1 : kClosing.contains(code[at]) ? -1 : 0;
    if (code[at] == ',' && depth == 0) {
      parts << "";
    } else {
      parts.last() += text[at];
    }
  }
  for (QString& part : parts) part = part.simplified();
  return parts;
}

std::optional<CallHelp> help_for(const QString& name, const QString& text, const QString& code) {
  const QRegularExpressionMatch definition = QRegularExpression("\\bdef +" + name + " *\\(").match(code);
  if (const int end = definition.hasMatch() ? matching_bracket(code, definition.capturedEnd() - 1) : -1;
      end >= 0)
    return CallHelp{name,
                    split_arguments(text.sliced(definition.capturedEnd(), end - definition.capturedEnd()))};
  const auto builtin = std::ranges::find(builtins(), name.toStdString(), &BuiltinEntry::name);
  if (builtin == builtins().end()) return std::nullopt;
  return CallHelp{name, split_arguments(qstring(builtin->parameters)), -1, qstring(builtin->help)};
}

QString name_of_parameter(const QString& parameter) { return parameter.section('=', 0, 0).trimmed(); }

// The parameters and assigned names in `code`, latest first.
QStringList locals_in(const QString& code) {
  static const QRegularExpression kBinding(
      R"(\bdef +\w+ *\(([^)]*)|\blambda\b([^:]*):|\bfor +([\w, ()]+?) +in\b|^ *([\w, ]++)=(?!=))",
      QRegularExpression::MultilineOption | QRegularExpression::UseUnicodePropertiesOption);
  static const QRegularExpression kName(R"((?:^|,)[\s*(]*([^\W\d]\w*))",
                                        QRegularExpression::UseUnicodePropertiesOption);
  QStringList names;
  for (const QRegularExpressionMatch& binding : kBinding.globalMatch(code)) {
    const QString list = binding.captured(binding.lastCapturedIndex());
    for (const QRegularExpressionMatch& name : kName.globalMatch(list)) {
      if (!keywords().contains(name.captured(1))) names.prepend(name.captured(1));
    }
  }
  return names;
}

// Gathers the choices that suit what has been typed: those that start with it, then those with a word that
// does.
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

  void offer_field(const Surroundings::Name& field) {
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

// Within the quotes of `rest["Sale Price"]`.
Completions keys_at(const QString& text, const QString& code, int cursor, const Surroundings& surroundings) {
  int start = cursor;
  while (start > 0 && code[start - 1] == '"') --start;
  if (start < 2 || code[start - 1] != '[' || !is_word_character(code[start - 2])) return {};
  Choices choices(text.sliced(start + 1, cursor - start - 1));
  for (const Surroundings::Name& field : surroundings.fields) choices.offer_field(field);
  return {start + 1, choices.all()};
}

void offer_names(Choices& choices, const QString& code, int start, const Surroundings& surroundings) {
  for (const QString& name : locals_in(code.left(start))) {
    const auto field = std::ranges::find(surroundings.fields, name, &Surroundings::Name::name);
    field == surroundings.fields.end() ? choices.offer({name, "local"}) : choices.offer_field(*field);
  }
  for (const Surroundings::Name& variable : surroundings.variables)
    choices.offer({variable.name,
                   "variable",
                   {},
                   variable.name + " = " + variable.detail,
                   "A variable of the pipeline."});
  static const QRegularExpression kDefinition(R"(\bdef +(\w+) *\([^)]*\))");
  for (const QRegularExpressionMatch& definition : kDefinition.globalMatch(code)) {
    if (definition.capturedEnd() < start)
      choices.offer({definition.captured(1), "function", definition.captured(1) + '(',
                     definition.captured().simplified()});
  }
  for (const QString& word : keywords()) choices.offer({word, "keyword"});
}

}  // namespace

const QStringList& keywords() {
  static const QStringList kWords{"def",  "lambda", "return", "if",    "in",       "is",     "else",
                                  "elif", "for",    "while",  "break", "continue", "assert", "pass",
                                  "and",  "or",     "not",    "True",  "False",    "None"};
  return kWords;
}

bool is_word_character(QChar letter) { return letter.isLetterOrNumber() || letter == '_'; }

QString code_only(const QString& text) {
  QString code = text;
  for (int at = 0; at < text.size();) {
    if (text[at] == '"' || text[at] == '\'') {
      at = blank_string(text, at, code);
    } else if (text[at] == '#') {
      while (at < text.size() && text[at] != '\n') code[at++] = '#';
    } else {
      ++at;
    }
  }
  return code;
}

int matching_bracket(const QString& code, int place) {
  if (const auto kind = kClosing.indexOf(code[place]); kind >= 0) {
    const int opening = enclosing_bracket(code, place);
    return opening >= 0 && code[opening] == kOpening[kind] ? opening : -1;
  }
  for (int at = place, depth = 0; at < code.size(); ++at) {
    if (kOpening.contains(code[at])) ++depth;
    if (kClosing.contains(code[at]) && --depth == 0)
      return kClosing.indexOf(code[at]) == kOpening.indexOf(code[place]) ? at : -1;
  }
  return -1;
}

std::optional<CallHelp> call_at(const QString& text, int cursor) {
  static const QRegularExpression kKeyword(R"(^(\w+) ?=(?!=))");
  const QString code = code_only(text);
  for (int open = cursor; (open = enclosing_bracket(code, open)) >= 0;) {
    const QString name = word_before(code, open);
    if (code[open] != '(' || name.isEmpty()) continue;
    const QStringView before = QStringView(code).left(open - name.size());
    std::optional<CallHelp> call = before.endsWith(u"def ") ? std::nullopt : help_for(name, text, code);
    if (!call) return call;
    const QStringList arguments = split_arguments(text.sliced(open + 1, cursor - open - 1));
    const QString keyword = kKeyword.match(arguments.last()).captured(1);
    const auto position = arguments.size() - (before.endsWith('.') ? 0 : 1);
    for (int i = 0; i < call->parameters.size(); ++i) {
      const QString& parameter = call->parameters[i];
      const bool takes_it = keyword.isEmpty() ? i == position || (i < position && parameter.startsWith('*'))
                                              : name_of_parameter(parameter) == keyword;
      if (takes_it && call->current < 0) call->current = i;
    }
    return call;
  }
  return std::nullopt;
}

Completions completions_at(const QString& text, int cursor, const Surroundings& surroundings) {
  static const QRegularExpression kNewName(R"(\b(def|for) +$)");
  static const QRegularExpression kParameter(R"(\b(def +\w+ *\([^)]*|lambda\b[^:]*)(?<![=*])$)");
  static const QRegularExpression kNewArgument(R"([(,]\s*$)");
  const QString code = code_only(text);
  if (cursor > 0 && code[cursor - 1] == '#') return {};
  if (cursor > 0 && code[cursor - 1] == '"') return keys_at(text, code, cursor, surroundings);
  const int start = word_start(code, cursor);
  const QString before = code.left(start).right(1000);
  if ((start < cursor && code[start].isDigit()) || before.contains(kNewName)) return {};

  Choices choices(code.sliced(start, cursor - start));
  const bool has_bracket = cursor < code.size() && code[cursor] == '(';
  if (before.contains(kParameter)) {
    for (const Surroundings::Name& field : surroundings.fields) {
      if (std::ranges::all_of(field.name, is_word_character)) choices.offer_field(field);
    }
  } else if (before.endsWith('.')) {
    if (const QString owner = word_before(code, start - 1); !owner.isEmpty() && owner[0].isDigit()) return {};
    for (const char* name : {"shape", "ndim", "size", "dtype", "T"}) choices.offer({name, "attribute"});
    choices.offer_builtins(has_bracket);
  } else {
    offer_names(choices, code, start, surroundings);
    const bool in_call = before.contains(kNewArgument) && code.mid(enclosing_bracket(code, start), 1) == "(";
    if (const std::optional<CallHelp> call = in_call ? call_at(text, start) : std::nullopt) {
      for (const QString& parameter : call->parameters) {
        const QString name = name_of_parameter(parameter) + '=';
        if (parameter.contains('='))
          choices.offer(
              {name, "argument", {}, call->name + '(' + call->parameters.join(", ") + ')', call->help});
      }
    }
    choices.offer_builtins(has_bracket);
    for (const char* name : {"pi", "inf", "nan"}) choices.offer({name, "number"});
  }
  return {start, choices.all()};
}

}  // namespace headrace::ui
