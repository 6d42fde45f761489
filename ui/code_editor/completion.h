#pragma once

#include <QStringList>
#include <optional>
#include <vector>

#include "ui/code_editor/code_tokens.h"

// The completions and the signature help that the function editor offers at its cursor.
namespace headrace::ui {

// What a function can name besides its own variables and the built-ins.
struct ExternalNames {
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
  int start = 0;  // a choice replaces the text from here to the cursor
  std::vector<Completion> choices;
};

// The best match comes first.
Completions completions_at(const CodeTokens& code, int cursor, const ExternalNames& external);

struct CallHelp {
  QString name;
  QStringList parameters;  // "size", "padding=0"
  int current = -1;
  QString help;
};

// Describes the innermost call around the cursor, if it calls a built-in or a def.
std::optional<CallHelp> call_at(const CodeTokens& code, int cursor);

}  // namespace headrace::ui
