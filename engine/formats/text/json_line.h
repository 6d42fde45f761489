#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <optional>
#include "core/data/shape.h"

namespace headrace {

// It is declared here because simdjson implements it.
bool is_utf8(std::string_view text);

// A value in a parsed record. All that it holds follows it in memory, in the order of the text.
struct JsonValue {
  // An invalid value is a bare word or a bad string, which matters only if it is read.
  enum class Kind : uint8_t { Null, Bool, Integer, HugeInteger, Float, Text, Invalid, List, Object };

  Kind kind = Kind::Null;
  uint32_t size = 0;      // how many items or members it has
  uint32_t inside = 0;    // and at any depth
  std::string_view key;   // of a member
  std::string_view raw;   // as it is written
  std::string_view text;  // the same, but for a string's quotes and escapes

  template <typename Visit>
  void for_each_child(Visit visit) const {
    for (const JsonValue* child = this + 1; child <= this + inside; child += 1 + child->inside) visit(*child);
  }
  // Visits what is left when all lists are opened, which may be this value itself.
  template <typename Visit>
  void for_each_leaf(Visit visit) const {
    for (const JsonValue* value = this; value <= this + inside; ++value) {
      if (value->kind == Kind::List) continue;
      visit(*value);
      value += value->inside;
    }
  }
};

// The kind of a value that has no quotes or brackets. It must have 8 readable bytes after it.
JsonValue::Kind kind_of_word(std::string_view word);
// Writes the text of the string that opens at `quote`, and up to 64 bytes more. Returns nothing for a bad
// escape.
std::optional<std::string_view> unescape_json(const char* quote, char* out);

// How a value's lists are nested, and what their leaves are.
struct JsonLayout {
  explicit JsonLayout(const JsonValue& value) { add(value, 0); }

  Shape shape;
  bool is_regular = true;  // it fills its shape, and with objects or single values but not both
  bool has_objects = false;
  bool has_text = false;
  bool has_others = false;  // numbers or bools

 private:
  void add(const JsonValue& value, int depth);

  bool has_leaves_ = false;
};

class JsonLineParser {
 public:
  // Whether a top-level key is wanted. The others' values are passed over.
  using Wants = std::function<bool(std::string_view key)>;

  // Unless it `unescapes`, strings keep their escapes, which is faster.
  // All the records will be from `block`.
  JsonLineParser(std::string_view block, Wants wants, bool unescapes);
  ~JsonLineParser();

  // `record` must have 64 readable bytes after it. Throws Error if it is not a JSON object. Python's NaN and
  // Infinity count as numbers. The result is valid until the next call.
  const JsonValue& parse(std::string_view record);
  // What is wrong with a value of the last record whose kind is Invalid.
  std::string why_invalid(const JsonValue& value) const;

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace headrace
