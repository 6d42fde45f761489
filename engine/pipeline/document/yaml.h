#pragma once

#include <string>
#include <string_view>

#include "pipeline/document/value.h"

namespace headrace {

std::string to_json_line(const Value& value);
std::string key_to_yaml(const std::string& key);

// Whether it reads best on its key's line.
bool fits_on_a_line(const Value& value);

// What follows `key:` in a block map whose keys are `indent` columns in, with no final line break.
std::string to_block_yaml(const Value& value, int indent);

// A whole file.
std::string to_yaml_document(const Value& root);

// Text that parses to the map `wanted`, and differs as little as it can from `text`, which parsed to
// `parsed`.
std::string patch_yaml(const std::string& text, const Value& parsed, const Value& wanted);

// JSON is YAML but for a few characters: YAML has no surrogate pairs, and reads some raw ones as line breaks.
// If the text is JSON, this spells those so that both read them alike.
std::string respell_json(std::string_view text);

// Escapes the characters that JSON allows raw in a string and YAML does not.
std::string escape_for_yaml(std::string_view json);

}  // namespace headrace
