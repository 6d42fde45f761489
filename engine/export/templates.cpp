#include "export/python_text.h"

#include <algorithm>
#include <cassert>

namespace headrace {
namespace {

constexpr std::pair<std::string_view, std::string_view> kTemplates[]{
#include "templates.inc"
};

std::string_view named(const auto& pairs, std::string_view name) {
  const auto* found =
      std::find_if(std::begin(pairs), std::end(pairs), [&](const auto& each) { return each.first == name; });
  assert(found != std::end(pairs));
  return found->second;
}

}  // namespace

std::string filled_template(std::string_view name, TemplateParts parts) {
  std::string text;
  bool in_example = false;
  for (const std::string_view line : lines_of(named(kTemplates, name))) {
    if (line.starts_with("# <")) {
      in_example = line[3] != '/';
      if (in_example) text += named(parts, line.substr(3, line.size() - 4));
    } else if (!in_example) {
      text.append(line.substr(0, line.find("  # type: ignore"))) += '\n';
    }
  }
  return text;
}

}  // namespace headrace
