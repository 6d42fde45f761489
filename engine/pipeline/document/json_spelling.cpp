#include "core/characters.h"
#include "pipeline/document/yaml.h"

#include <fmt/core.h>

#include <charconv>

namespace headrace {
namespace {

// The code unit of a \uXXXX at the start of the text, or 0.
uint32_t escaped_unit(std::string_view text) {
  uint32_t unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u"))
    std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  return unit;
}

}  // namespace

std::string respell_json(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (start == std::string_view::npos || (text[start] != '{' && text[start] != '[')) return std::string(text);

  std::string result;
  for (size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
    const uint32_t high = escaped_unit(text.substr(at));
    const uint32_t low = high >> 10 == 0x36 ? escaped_unit(text.substr(at + 6)) : 0;
    if (low >> 10 != 0x37) {
      result += text.substr(0, at + 2);
      text.remove_prefix(std::min(at + 2, text.size()));
      continue;
    }
    const uint32_t code = 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
    result += text.substr(0, at);
    append_character(result, static_cast<int32_t>(code));
    text.remove_prefix(at + 12);
  }
  return escape_for_yaml(result.append(text));
}

std::string escape_for_yaml(std::string_view json) {
  std::string result;
  for (std::string_view rest = json; !rest.empty();) {
    const auto byte = [&](size_t at) { return at < rest.size() ? static_cast<uint8_t>(rest[at]) : 0; };
    const auto escape = [&](int code, size_t length) {
      result += fmt::format("\\u{:04x}", code);
      rest.remove_prefix(length);
    };
    if (byte(0) == 0x7f) {
      escape(0x7f, 1);
    } else if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) {
      escape(byte(1), 2);
    } else if (rest.starts_with("\u2028") || rest.starts_with("\u2029")) {
      escape(0x2028 + (byte(2) & 1), 3);
    } else if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      escape(0xfffe + (byte(2) & 1), 3);
    } else {
      result += rest.front();
      rest.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace headrace
