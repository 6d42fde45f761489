#include <algorithm>

#include "function/audio/audio_builtins.h"
#include "function/builtins/builtin.h"
#include "function/image/image_builtins.h"

namespace headrace::fn {

std::span<const Builtin> all_builtins() {
  static const std::vector<Builtin> builtins = [] {
    std::vector<Builtin> list;
    add_cast_builtins(list);
    add_elementwise_builtins(list);
    add_reduction_builtins(list);
    add_shape_builtins(list);
    add_random_builtins(list);
    add_image_builtins(list);
    add_audio_builtins(list);
    add_text_builtins(list);
    add_effect_builtins(list);
    add_python_builtins(list);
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
