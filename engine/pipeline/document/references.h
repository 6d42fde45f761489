#pragma once

#include "pipeline/document/value.h"

// How a pipeline's values refer to variables: `${name}`, `${name.member}` or `${item.FIELD}`, with `$${`
// standing for `${` itself.
namespace headrace {

inline constexpr std::string_view kItemPrefix = "item.";

struct TextPiece {
  enum class Kind : uint8_t { Literal, Reference, UnclosedReference };

  Kind kind = Kind::Literal;
  std::string_view text;  // a view into the whole text; for a reference, what is between the braces
};

// No literal piece is empty.
std::vector<TextPiece> split_references(std::string_view text);
// What is between the braces of each reference.
std::vector<std::string_view> references_in(std::string_view text);
// These two are empty unless the text starts with a reference, or is nothing but one.
std::string leading_reference(std::string_view text);
std::string lone_reference(std::string_view text);
// Whether any text in the value refers to a field of an interleave's item.
bool refers_to_item(const Value& value);

std::string reference_to(std::string_view name);
// Doubles the $ of each ${, so that the text stands for itself.
std::string escape_references(std::string text);

// The path in a variable that is written `{file: path}`. Null for any other value, and for null.
const Value* file_of(const Value* variable);
inline Value loaded_from(Value path) {
  return {.kind = Value::Kind::Map, .entries = {{"file", std::move(path)}}};
}

// Calls `visit` with each scalar in a Value, which may be const.
template <typename Root, typename Visit>
void for_each_scalar(Root& value, const Visit& visit) {
  if (value.is_scalar()) visit(value);
  for (auto& item : value.items) for_each_scalar(item, visit);
  for (auto& entry : value.entries) for_each_scalar(entry.value, visit);
}

}  // namespace headrace
