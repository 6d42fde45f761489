#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace headrace {

// A YAML value. Scalars stay text, because a parameter's declared type decides how they are read.
struct Value {
  enum class Kind { Null, Scalar, List, Map };
  struct Entry;

  Kind kind = Kind::Null;
  std::string text;
  bool quoted = false;  // in quotes or a block, which makes it text where the type is open
  std::vector<Value> items;
  std::vector<Entry> entries;

  // Where it stands in the text that it was parsed from.
  struct Source {
    TextPosition position;
    size_t begin = 0;  // bytes
    size_t end = 0;
    bool flow = false;   // {} or [], or a scalar inside them
    bool block = false;  // a scalar under | or >
    bool alias = false;  // written as *name
  } source;

  // Saving adds quotes wherever YAML needs them.
  static Value scalar(std::string text);
  static Value list();
  static Value list(std::vector<Value> items);
  static Value map();

  bool is_null() const { return kind == Kind::Null; }
  bool is_scalar() const { return kind == Kind::Scalar; }
  bool is_list() const { return kind == Kind::List; }
  bool is_map() const { return kind == Kind::Map; }

  const Entry* entry(std::string_view key) const;
  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);
  // Makes this a map if it is not one. A new key goes last.
  Value& set(std::string_view key, Value value);
  void erase(std::string_view key);
  std::vector<std::string> keys() const;

  // Compares contents, not places or styles.
  bool operator==(const Value& other) const;
};

struct Value::Entry {
  std::string key;
  Value value;
  Source key_source;
};

inline constexpr size_t kMaxYamlBytes = size_t{32} << 20;

// Throws Error, with Problem::in_file, for bad syntax and past the limits on size, nesting and aliases.
Value parse_yaml(std::string_view text);

// On one line, as in `[a, b]` or `{x: [1, 2]}`. parse_yaml reads it back.
std::string to_flow_yaml(const Value& value);

}  // namespace headrace
