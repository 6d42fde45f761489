#pragma once

#include <set>
#include <string>

// The Python functions of templates/tf_*.py.
namespace headrace::tf {

// Theirs and their imports', which generated names must not hide.
std::set<std::string> helper_names();

struct Helpers {
  std::string imports;
  std::string definitions;
};

// What this code needs, and no more.
Helpers helpers_for(const std::string& code);

}  // namespace headrace::tf
