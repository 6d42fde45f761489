#pragma once

#include <CLI/App.hpp>
#include <string>

// What the packages install beside the program, made from its own options.
namespace headrace::cli {

std::string man_page(const CLI::App& app);
// For Bash; Zsh reads it after `bashcompinit`.
std::string completion_script(const CLI::App& app);

}  // namespace headrace::cli
