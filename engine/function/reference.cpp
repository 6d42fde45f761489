#include "function/reference.h"

#include "function/builtins/builtin_list.h"

namespace headrace {

std::vector<BuiltinEntry> builtin_reference() {
  std::vector<BuiltinEntry> entries;
  for (const fn::Builtin& builtin : fn::all_builtins()) {
    if (!builtin.is_private()) entries.push_back({builtin.name, builtin.parameters, builtin.help});
  }
  return entries;
}

std::string builtin_reference_markdown() {
  std::string page =
      "# Built-in functions\n\n"
      "What a [function](functions.md) can call. Each has NumPy's meaning unless it says otherwise, and "
      "`x.f(...)`\n"
      "is `f(x, ...)`. The numbers `pi`, `inf` and `nan` are defined too. `headrace nodes --functions` "
      "prints this page.\n";
  std::string family;
  for (const fn::Builtin& builtin : fn::all_builtins()) {
    if (builtin.is_private()) continue;
    if (std::exchange(family, builtin.family) != builtin.family)
      page += fmt::format("\n## {}\n\n| function | result |\n|---|---|\n", family);
    page += fmt::format("| `{}({})` | {} |\n", builtin.name, builtin.parameters, builtin.help);
  }
  return page;
}

}  // namespace headrace
