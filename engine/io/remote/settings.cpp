#include "io/remote/settings.h"

#include <charconv>
#include <cstdlib>

#include "core/error.h"

namespace headrace::remote {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && !trimmed(value).empty()) return std::string(trimmed(value));
  }
  return {};
}

double numeric_setting(const char* name, double fallback, double least, double most) {
  const std::string text = setting({name});
  if (text.empty()) return fallback;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && *end == '\0' && value >= least && value <= most) return value;
  fail("{} must be a number from {} to {}, not {}.", name, least, most, text);
}

}  // namespace headrace::remote
