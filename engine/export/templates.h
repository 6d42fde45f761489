#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace headrace {

using TemplateParts = std::initializer_list<std::pair<std::string_view, std::string>>;

// A file of templates/, less its remarks for the linters. Each part replaces the lines from `# <name>` to
// `# </name>`, which hold an example so that the template can be checked as it stands.
std::string filled_template(std::string_view name, TemplateParts parts = {});

}  // namespace headrace
