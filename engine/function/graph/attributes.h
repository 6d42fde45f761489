#pragma once

#include <optional>
#include <variant>

#include "core/data/tensor.h"

namespace headrace::fn {

using Inputs = std::span<const Tensor* const>;

// A whole-number setting: fixed while tracing, read from one of the operation's int64 scalar inputs, or left
// out.
struct Setting {
  enum class Kind : uint8_t { Absent, Fixed, Input };

  Kind kind = Kind::Absent;
  int64_t value = 0;  // or the input's index

  static Setting fixed(int64_t value) { return {Kind::Fixed, value}; }
  bool is_input() const { return kind == Kind::Input; }
  bool is_absent() const { return kind == Kind::Absent; }
  // Returns nothing if it is absent, or is an input and `inputs` is empty, as while tracing.
  std::optional<int64_t> read(Inputs inputs) const;
};

// "3", "input1", or nothing.
std::string to_string(const Setting& setting);

// Something that was fixed about an operation while tracing.
struct Attribute {
  using Value = std::variant<bool, int64_t, double, std::string, Shape, std::vector<int64_t>,
                             std::vector<float>, std::vector<double>, std::vector<Setting>>;

  std::string_view name;
  Value value;
  std::string format = "{0}={1}";  // how `explain` shows the name and the value; empty to hide them

  static Attribute unlabelled(std::string_view name, Value value) { return {name, std::move(value), "{1}"}; }
  static Attribute flag(std::string_view name, bool set) { return {name, set, set ? "{0}" : ""}; }
  // Different values of one type give different text. `separator` stands between a list's items.
  std::string value_text(std::string_view separator = ",") const;
};
using Attributes = std::vector<Attribute>;

// As `explain` shows them: "size=[224,224] method=bilinear".
std::string to_string(const Attributes& attributes);

}  // namespace headrace::fn
