#pragma once

#include <CLI/App.hpp>
#include <string>

// The man page and the completion script, generated from the program's own options.
namespace headrace::cli {

std::string man_page(const CLI::App& app);
// For Bash; Zsh reads it after `bashcompinit`.
std::string completion_script(const CLI::App& app);

}  // namespace headrace::cli
