#pragma once

#include <string>
#include <string_view>

namespace headrace {

// JSON is YAML but for a few characters: YAML has no surrogate pairs, and reads some raw ones as line breaks.
// If the text is JSON, this spells those so that both read them alike.
std::string respell_json(std::string_view text);

// Escapes the characters that JSON allows raw in a string and YAML does not.
std::string escape_for_yaml(std::string_view json);

}  // namespace headrace
