#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace {

// A JSON string, quotes included, in which bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// As json_string(), but returns nothing if the text is not UTF-8.
std::optional<std::string> exact_json_string(std::string_view text);

}  // namespace headrace
