#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::python {

inline constexpr int kUsualTimeoutSeconds = 600;
inline constexpr std::string_view kHowToNameAnInterpreter =
    "name another Python in the node's `interpreter`, or in HEADRACE_PYTHON.";

// Which function, and how to run it.
struct Launch {
  std::string interpreter;
  std::vector<std::string> module_path;  // its sys.path; empty: the interpreter's own
  std::string folder;    // absolute; the worker runs there, and looks there first for the module
  std::string callable;  // module:function
  double timeout_seconds = kUsualTimeoutSeconds;  // for one element
};

// A Python host shares its sys.path here, so that the workers of pipelines checked afterwards import the same
// modules. Both functions are thread-safe.
void share_module_path(std::vector<std::string> folders);
std::vector<std::string> shared_module_path();

}  // namespace headrace::python
