#include "function/builtins/builtin_list.h"

#include <algorithm>

namespace headrace::fn {
namespace {

constexpr std::pair<const char*, void (*)(BuiltinList&)> kFamilies[] = {
    {"Casts", add_cast_builtins},
    {"Elementwise", add_elementwise_builtins},
    {"Reductions", add_reduction_builtins},
    {"Shapes", add_shape_builtins},
    {"Order", add_array_builtins},
    {"Random", add_random_builtins},
    {"Images", add_image_builtins},
    {"Audio", add_audio_builtins},
    {"Text", add_text_builtins},
    {"Effects", add_effect_builtins},
    {"From Python", add_python_builtins},
    {"Helpers", add_helper_builtins},
    {"Modules", add_module_builtins}};

constexpr std::string_view kStandardLibrary =
#include "stdlib.inc"
    ;

// The text from `open` to `close`, joined into one line. It is empty if there is no `open`.
std::string between(std::string_view text, std::string_view open, std::string_view close) {
  if (text.find(open) == std::string_view::npos) return {};
  text.remove_prefix(text.find(open) + open.size());
  std::string part(text.substr(0, text.find(close)));
  for (size_t at = 0; (at = part.find('\n', at)) != std::string::npos;)
    part.replace(at, part.find_first_not_of(" \n", at) - at, " ");
  return part;
}

// Puts each def after the others of its family, which a line of "## Heading" names. Only the signature and
// docstring are read here: the tracer parses a def when it is called, which keeps start-up fast.
void add_standard_library(std::vector<Builtin>& all) {
  std::string family;
  for (std::string_view rest = kStandardLibrary; !rest.empty();) {
    const std::string_view part = rest.substr(0, std::min(rest.find("\ndef "), rest.size() - 1) + 1);
    rest.remove_prefix(part.size());
    if (part.starts_with("def ")) {
      Builtin def{.name = between(part, "def ", "("), .family = family, .source = part};
      def.parameters = between(part, "(", "):");
      def.help = between(part, R"(""")", R"(""")");
      const auto last = std::find_if(all.rbegin(), all.rend(), [&](const Builtin& each) {
        return each.family == family && !each.is_member() && !each.is_private();
      });
      all.insert(last == all.rend() || def.is_member() || def.is_private() ? all.end() : last.base(),
                 std::move(def));
    }
    if (std::string heading = between(part, "## ", "\n"); !heading.empty()) family = std::move(heading);
  }
}

}  // namespace

Builtins all_builtins() {
  static const std::vector<Builtin> builtins = [] {
    BuiltinList list;
    for (const auto& [family, add] : kFamilies) {
      list.family = family;
      add(list);
    }
    add_standard_library(list.all);
    return std::move(list.all);
  }();
  return builtins;
}

}  // namespace headrace::fn
