#pragma once

#include <string>
#include <string_view>

namespace headrace {

// One word for a POSIX shell, in quotes only if it needs them.
inline std::string shell_quoted(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? R"('\'')" : std::string(1, each);
  return word + '\'';
}

}  // namespace headrace
