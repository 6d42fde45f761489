#include "function/trace/builtin.h"

#include <algorithm>

#include "core/text.h"
#include "function/trace/conversion.h"

namespace headrace::fn {
namespace {

std::vector<Value> as_list(const Value& value) {
  return value.sequence() != nullptr ? *value.sequence() : std::vector{value};
}

}  // namespace

const Builtin* find_builtin(Builtins builtins, std::string_view name) {
  const auto found = std::ranges::find(builtins, name, &Builtin::name);
  return found == builtins.end() ? nullptr : &*found;
}

const Value& BuiltinCall::operator[](std::string_view parameter) const {
  const Value* value = arguments_.find(parameter);
  assert(value != nullptr);
  return *value;
}

ValueId BuiltinCall::tensor(std::string_view parameter) const {
  return to_tensor(builder, (*this)[parameter]);
}

ValueId BuiltinCall::tensor(std::string_view parameter, DType dtype) const {
  try {
    return cast(builder, (*this)[parameter], dtype);
  } catch (const Error& error) {
    fail("{}: {}: {}", name, parameter, error.what());
  }
}

bool BuiltinCall::is_literal(std::string_view parameter) const { return fn::is_literal((*this)[parameter]); }

bool BuiltinCall::flag(std::string_view parameter) const {
  if (const bool* value = (*this)[parameter].get<bool>()) return *value;
  reject(parameter, "True or False");
}

int64_t BuiltinCall::integer(std::string_view parameter) const {
  if (const auto* value = (*this)[parameter].get<int64_t>()) return *value;
  reject(parameter, "a literal integer");
}

int BuiltinCall::integer(std::string_view parameter, int least, int most) const {
  const int64_t value = integer(parameter);
  if (value < least || value > most)
    reject(parameter, fmt::format("from {} to {}", format_count(least), format_count(most)));
  return static_cast<int>(value);
}

double BuiltinCall::number(std::string_view parameter) const {
  if (const std::optional<double> value = (*this)[parameter].number()) return *value;
  reject(parameter, "a literal number");
}

std::string BuiltinCall::text(std::string_view parameter) const {
  if (const auto* value = (*this)[parameter].get<std::string>()) return *value;
  reject(parameter, "literal text");
}

std::vector<int64_t> BuiltinCall::integers(std::string_view parameter) const {
  std::vector<int64_t> values;
  for (const Value& item : as_list((*this)[parameter])) {
    if (item.get<int64_t>() == nullptr) reject(parameter, "literal integers");
    values.push_back(*item.get<int64_t>());
  }
  return values;
}

std::vector<double> BuiltinCall::numbers(std::string_view parameter) const {
  std::vector<double> values;
  for (const Value& item : as_list((*this)[parameter])) {
    const std::optional<double> value = item.number();
    if (!value) reject(parameter, "literal numbers");
    values.push_back(*value);
  }
  return values;
}

DType BuiltinCall::dtype(std::string_view parameter) const {
  const Value& value = (*this)[parameter];
  std::string type;
  if (const auto* text = value.get<std::string>()) type = *text;
  if (const auto* cast = value.get<const Builtin*>()) type = (*cast)->name;
  if (const auto dtype = parse_dtype(type == "int"     ? "int64"
                                     : type == "float" ? "float64"
                                     : type == "str"   ? "bytes"
                                                       : type))
    return *dtype;
  reject(parameter, "a type, such as float32");
}

void BuiltinCall::reject(std::string_view parameter, std::string_view expected) const {
  fail("{}: {} must be {}, not {}.", name, parameter, expected, builder.describe((*this)[parameter]));
}

}  // namespace headrace::fn
