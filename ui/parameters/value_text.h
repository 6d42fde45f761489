#pragma once

#include <QString>

#include "pipeline/descriptor.h"
#include "pipeline/document/value.h"

// Converts between a parameter's value and its editor's text. Text that does not parse as its type is kept as
// a scalar, so that half-typed input is never dropped. The check then says what is wrong with it.
namespace headrace::ui {

QString text_of(const Value* value, ParameterType type);
// Null for empty text, which brings back the default.
Value value_of(const QString& text, ParameterType type);

// For a value of open type, such as a variable's: `3` is a number, `"3"` text and `[1, 2]` a list.
Value read_yaml_or_text(const QString& text);
// The inverse of read_yaml_or_text(), with no more quotes than it needs.
QString yaml_or_text(const Value& value);

}  // namespace headrace::ui
