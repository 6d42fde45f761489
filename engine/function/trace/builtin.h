#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "function/trace/builder.h"

namespace headrace::fn {

class BuiltinCall;

// Describes a built-in once, for the tracer and for the manual. It is either a primitive, which has `trace`,
// or a def of the standard library, which has `source`.
struct Builtin {
  std::string name;
  std::string family;      // its heading in the manual, such as "Images"
  std::string parameters;  // as in a def: "x, size, scale=[0.08, 1], method=\"bilinear\""
  std::string help;        // a sentence or two of Markdown
  // Adds the call's nodes and returns its value, usually `Symbol{id}`. An Error gets the call's position.
  std::function<Value(BuiltinCall&)> trace;
  std::string_view source;
  // A module's members have dotted names. The module itself has nothing but its name, and a member may be a
  // constant or stand for another built-in.
  std::optional<Value> constant;
  std::string alias_of;

  bool is_module() const { return !trace && source.empty() && !constant && alias_of.empty(); }
  bool is_member() const { return name.find('.') != std::string::npos; }
  // Only the standard library can call it, and the manual leaves it out.
  bool is_private() const { return name.starts_with('_'); }
};
using Builtins = std::span<const Builtin>;

// Null unless the value is a module.
inline const Builtin* module_of(const Value& value) {
  const auto* builtin = value.get<const Builtin*>();
  return builtin != nullptr && (*builtin)->is_module() ? *builtin : nullptr;
}

// Null when there is none.
const Builtin* find_builtin(Builtins builtins, std::string_view name);

// One call's arguments, by parameter name and with the defaults filled in. Each typed accessor throws an
// Error that names the built-in, the parameter and what was given.
class BuiltinCall {
 public:
  using Caller = std::function<Value(const Value& function, std::vector<Value> arguments)>;

  BuiltinCall(Builder& builder, const std::string& name, const Collection& arguments, Caller caller)
      : builder(builder), name(name), call_function(std::move(caller)), arguments_(arguments) {}

  const Value& operator[](std::string_view parameter) const;

  // Anything that can be a tensor; literals become int64 or float32.
  ValueId tensor(std::string_view parameter) const;
  // The same, cast to a numeric type.
  ValueId tensor(std::string_view parameter, DType dtype) const;

  // Whether it is made only of literals and pipeline variables, as the accessors below require.
  bool is_literal(std::string_view parameter) const;
  bool flag(std::string_view parameter) const;
  int64_t integer(std::string_view parameter) const;
  int integer(std::string_view parameter, int least, int most) const;
  double number(std::string_view parameter) const;
  std::string text(std::string_view parameter) const;
  // A list or tuple; a lone number counts as a list of one.
  std::vector<int64_t> integers(std::string_view parameter) const;
  std::vector<double> numbers(std::string_view parameter) const;
  // A type's name, bare or quoted: float32 or "float32".
  DType dtype(std::string_view parameter) const;

  // Throws "resize: size must be `expected`, not ...".
  [[noreturn]] void reject(std::string_view parameter, std::string_view expected) const;

  uint64_t new_random_stream() const { return builder.new_random_stream(name); }

  Builder& builder;
  // The built-in that the user called, which may be a def that called this one. It names errors and draws.
  const std::string& name;
  const Caller call_function;  // traces a function that was passed as an argument

 private:
  const Collection& arguments_;
};

}  // namespace headrace::fn
