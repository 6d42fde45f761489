#pragma once

#include <limits>
#include <numbers>
#include <span>

#include "function/syntax/ast.h"

// Which names a function takes from outside itself, by the scope rules that the tracer follows.
namespace headrace::fn {

inline constexpr std::pair<std::string_view, double> kNamedNumbers[] = {
    {"pi", std::numbers::pi},
    {"inf", std::numeric_limits<double>::infinity()},
    {"nan", std::numeric_limits<double>::quiet_NaN()}};

// A place where code reads a name that it may not have bound itself.
struct FreeName {
  std::string name;
  TextPosition position;
  bool called = false;        // as in name(...), which finds a built-in even if a variable has its name
  bool may_be_local = false;  // the code assigns to it on some paths that lead here, but not on all
};

struct NameUsage {
  std::vector<FreeName> free;
  std::vector<std::string> calls;  // the functions and methods that it calls, innermost first
};

// Leaves out the expression `skipped`, if that is given.
NameUsage name_usage(std::span<const Statement> statements, const Expression* skipped = nullptr);

// Never throws. Text that does not parse has no known scopes, so there every name counts as free, except for
// attributes and the keywords of arguments, and `calls` is empty.
NameUsage name_usage(std::string_view source);

}  // namespace headrace::fn
