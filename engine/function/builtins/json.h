#pragma once

#include <string>
#include <string_view>

namespace headrace::fn {

// What stands at a path such as `meta.tags[0]`: a string's contents, nothing for null or for empty text, and
// anything else as it is written. Throws Error if there is no such part.
std::string json_part(std::string_view json, std::string_view path);

}  // namespace headrace::fn
