#pragma once

#include <optional>
#include <string>
#include <vector>

// Parts of JSON text. A part is a string's contents, nothing for null, and anything else as it is written.
namespace headrace::fn {

// The part at a path such as `meta.tags[0]`. Empty text gives nothing. Throws Error if there is no such part.
std::string json_part(std::string_view json, std::string_view path);
// An object's member. Throws Error for any other text.
std::optional<std::string> json_member(std::string_view json, std::string_view key);
// A list's items or an object's keys; nothing for any other text.
std::optional<std::vector<std::string>> json_items(std::string_view json);

}  // namespace headrace::fn
