#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/data/shape.h"

namespace headrace {

// It is declared here because simdjson implements it.
bool is_utf8(std::string_view text);

struct JsonValue {
  enum class Kind : uint8_t { Null, Bool, Integer, HugeInteger, Float, Text };

  Kind kind = Kind::Null;
  int64_t integer = 0;  // also a Bool's value, or a HugeInteger's bits
  double number = 0;
  std::string_view text;

  // Text as it is, and anything else as JSON writes it.
  std::string spelling() const;
};

// Receives everything that one record holds. A member of a nested object is called `parent_child`.
class JsonVisitor {
 public:
  virtual ~JsonVisitor() = default;

  // Whether to visit this top-level key.
  virtual bool wants(std::string_view key) = 0;
  // One value, the items of an innermost list, or nothing for an empty one. `lists` has the lengths of all
  // the lists around them.
  virtual void values(const std::string& name, const Shape& lists, std::span<const JsonValue> values) = 0;
};

class JsonLineParser {
 public:
  JsonLineParser();
  ~JsonLineParser();

  // `line` must have 64 readable bytes after it. Throws Error if it is not a JSON object, perhaps after
  // visiting some values. Python's NaN and Infinity count as numbers.
  void parse(std::string_view line, JsonVisitor& visitor);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

constexpr bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r") == std::string_view::npos;
}

}  // namespace headrace
