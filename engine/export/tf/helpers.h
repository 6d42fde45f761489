#pragma once

#include <set>
#include <string>

// The Python functions of templates/tf_*.py.
namespace headrace::tf {

// The names that the helpers define or import, which generated names must not hide.
std::set<std::string> helper_names();

struct Helpers {
  std::string imports;
  std::string definitions;
};

// The helpers that this code needs, directly or through other helpers.
Helpers helpers_for(const std::string& code);

}  // namespace headrace::tf
