#include "function/reference.h"

#include <fmt/ranges.h>
#include <map>
#include <set>
#include "function/builtins/builtin_list.h"

namespace headrace {

namespace {

bool is_listed(const fn::Builtin& builtin) {
  return !builtin.is_private() && !builtin.is_member() && !builtin.is_module();
}

}  // namespace

std::vector<BuiltinEntry> builtin_reference() {
  std::vector<BuiltinEntry> entries;
  for (const fn::Builtin& builtin : fn::all_builtins()) {
    if (is_listed(builtin)) entries.push_back({builtin.name, builtin.parameters, builtin.help});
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
  std::map<std::string, std::set<std::string>> members;
  for (const fn::Builtin& builtin : fn::all_builtins()) {
    if (const size_t dot = builtin.name.rfind('.'); builtin.is_member())
      members[builtin.name.substr(0, dot)].insert(builtin.name.substr(dot + 1));
    if (!is_listed(builtin)) continue;
    if (std::exchange(family, builtin.family) != builtin.family)
      page += fmt::format("\n## {}\n\n| function | result |\n|---|---|\n", family);
    page += fmt::format("| `{}({})` | {} |\n", builtin.name, builtin.parameters, builtin.help);
  }
  page +=
      "\n## Modules\n\nThese need no import. [Code from NumPy](functions.md#code-from-numpy) says how they "
      "differ from the real ones.\n\n| module | has |\n|---|---|\n";
  for (const auto& [module, names] : members) {
    if (module != "method") page += fmt::format("| `{}` | `{}` |\n", module, fmt::join(names, " "));
  }
  page += fmt::format("\nTensors, lists and texts also have these methods: `{}`.\n",
                      fmt::join(members["method"], " "));
  return page;
}

}  // namespace headrace
