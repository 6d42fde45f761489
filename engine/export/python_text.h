#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Helpers that write Python source, and escape whatever a user typed so that it cannot become code.
namespace headrace {

// Splits text into lines, without their line ends.
std::vector<std::string_view> lines_of(std::string_view text);

// A str literal, or a bytes literal for what is not UTF-8.
std::string python_string(std::string_view text);
std::string python_float(double number);
inline std::string python_bool(bool flag) { return flag ? "True" : "False"; }
// One comment for each line of the text, each ending in a line break. It suits YAML too.
std::string comment_lines(std::string_view text, int indent = 0);

// The nearest identifier that Python reads as it is written.
std::string python_name(std::string_view text);
// Returns the first of `name`, `name_2`, `name_3`, ... that is not in `taken`, and adds it.
std::string claim_name(std::set<std::string>& taken, const std::string& name);
// The names in some code, outside strings and comments, but for attributes and keyword arguments.
std::set<std::string> names_in(std::string_view code);

// One statement, broken inside its brackets if it is long, and ending in a line break.
std::string python_line(std::string_view statement, int indent = 0);

using TemplateParts = std::initializer_list<std::pair<std::string_view, std::string>>;

// A file of templates/, less its remarks for the linters. Each part replaces the lines from `# <name>` to
// `# </name>`, which hold an example so that the template can be checked as it stands.
std::string filled_template(std::string_view name, TemplateParts parts = {});

}  // namespace headrace
