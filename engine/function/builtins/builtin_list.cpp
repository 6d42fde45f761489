#include <algorithm>

#include "function/builtins/builtin.h"

namespace headrace::fn {

// One line for each family, in the manual's order. Its file defines add_NAME_builtins().
// clang-format off
#define HEADRACE_FAMILIES(FAMILY) \
  FAMILY(cast) \
  FAMILY(elementwise) \
  FAMILY(reduction) \
  FAMILY(shape) \
  FAMILY(random) \
  FAMILY(image) \
  FAMILY(audio) \
  FAMILY(text) \
  FAMILY(effect) \
  FAMILY(python)
// clang-format on

#define HEADRACE_DECLARE_FAMILY(name) void add_##name##_builtins(std::vector<Builtin>& list);
#define HEADRACE_ADD_FAMILY(name) add_##name##_builtins(list);

HEADRACE_FAMILIES(HEADRACE_DECLARE_FAMILY)

std::span<const Builtin> all_builtins() {
  static const std::vector<Builtin> builtins = [] {
    std::vector<Builtin> list;
    HEADRACE_FAMILIES(HEADRACE_ADD_FAMILY)
    return list;
  }();
  return builtins;
}

const Builtin* find_builtin(std::string_view name) {
  const auto builtins = all_builtins();
  const auto found =
      std::find_if(builtins.begin(), builtins.end(), [&](const Builtin& each) { return each.name == name; });
  return found == builtins.end() ? nullptr : &*found;
}

}  // namespace headrace::fn
