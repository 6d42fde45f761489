#include "core/json_writer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace headrace {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<std::string> exact_json_string(std::string_view text) {
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    return std::nullopt;
  }
}

void JsonWriter::value(Fixed fixed) {
  std::array<char, 352> digits;  // the largest double has 309
  const auto written =
      std::to_chars(digits.begin(), digits.end(), fixed.number, std::chars_format::fixed, fixed.decimals);
  value(Raw{{digits.data(), written.ptr}});
}

void JsonWriter::string(std::string_view content) {
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
  };
  if (!std::ranges::all_of(content, is_plain)) return value(Raw{json_string(content)});
  separate();
  ((text += '"') += content) += '"';
}

void JsonWriter::key(std::string_view name) {
  string(name);
  text += ':';
  if (style_ == Style::Readable) text += ' ';
  next_ = Next::AfterKey;
}

void JsonWriter::end_line() {
  text += '\n';
  next_ = Next::First;
}

void JsonWriter::break_line() {
  text += '\n';
  if (style_ == Style::Readable) text.append(2 * depth_, ' ');
}

}  // namespace headrace
