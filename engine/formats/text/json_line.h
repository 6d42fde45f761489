#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/shape.h"

namespace headrace {

// Here because the library that parses JSON also does this.
bool is_utf8(std::string_view text);

struct JsonValue {
  enum class Kind : uint8_t { Null, Bool, Integer, HugeInteger, Float, Text };

  Kind kind = Kind::Null;
  int64_t integer = 0;  // a Bool's too, and a HugeInteger's bits
  double number = 0;
  std::string_view text;

  // Text as it is, and anything else as JSON writes it.
  std::string spelling() const;
};

// Hears of all that one record holds. A member of a nested object is called `parent_child`.
class JsonVisitor {
 public:
  virtual ~JsonVisitor() = default;

  // Whether to go into a key of the record itself.
  virtual bool wants(std::string_view key) = 0;
  // One value, the items of an innermost list, or nothing for an empty one. `lists` has the lengths of all
  // the lists around them.
  virtual void values(const std::string& name, const Shape& lists, std::span<const JsonValue> values) = 0;
};

class JsonLineParser {
 public:
  JsonLineParser();
  ~JsonLineParser();

  // `line` has 64 readable bytes after it. Throws Error, perhaps after telling of some values, unless it is
  // an object. Python's NaN and Infinity are numbers.
  void parse(std::string_view line, JsonVisitor& visitor);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

constexpr bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r") == std::string_view::npos;
}

}  // namespace headrace
