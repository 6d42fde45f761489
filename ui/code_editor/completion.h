#pragma once

#include <QStringList>
#include <optional>
#include <vector>

// What can be told from a function's text while it is being typed, and so may not parse.
namespace headrace::ui {

const QStringList& keywords();
bool is_word_character(QChar letter);

// The same length, with each comment turned to `#`, and each string to `"` closed by `'`. An f-string keeps
// its fields.
QString code_only(const QString& text);

// The partner of the bracket at that place in code_only() text; -1 if it has none.
int matching_bracket(const QString& code, int place);

// What a function can name besides its own variables and the built-ins.
struct Surroundings {
  struct Name {
    QString name;
    QString detail;  // a field's type, or a variable's value
  };

  std::vector<Name> fields;
  std::vector<Name> variables;
};

struct Completion {
  QString name;
  QString kind;  // "field", "built-in"
  QString inserted;
  QString signature;
  QString help;  // `code` is in back quotes
};

struct Completions {
  int start = 0;  // of the text that a choice replaces, up to the cursor
  std::vector<Completion> choices;
};

// Best first.
Completions completions_at(const QString& text, int cursor, const Surroundings& surroundings);

struct CallHelp {
  QString name;
  QStringList parameters;  // "size", "padding=0"
  int current = -1;
  QString help;
};

// Of the innermost call around the cursor, to a built-in or to a def.
std::optional<CallHelp> call_at(const QString& text, int cursor);

}  // namespace headrace::ui
