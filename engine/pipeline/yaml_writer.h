#pragma once

#include "pipeline/value.h"

namespace headrace {

std::string to_json_line(const Value& value);
std::string key_to_yaml(const std::string& key);

// Whether it reads best on its key's line.
bool fits_on_a_line(const Value& value);

// What follows `key:` in a block map whose keys are `indent` columns in, with no final line break.
std::string to_block_yaml(const Value& value, int indent);

// A whole file.
std::string to_yaml_document(const Value& root);

}  // namespace headrace
