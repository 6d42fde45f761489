#pragma once

#include "pipeline/check.h"

namespace headrace {

// What an override's name stands for. A variable comes first, even if its name has a dot.
struct OverrideTarget {
  std::optional<std::string> node;  // none for a variable
  std::string key;                  // the parameter or the variable
};
OverrideTarget target_of(const Document& document, const std::string& name);

// The override must have passed the check.
void write_override(Document& document, const std::string& name, Value value);

// A list, a map or quoted text is YAML. Anything else stands as typed, so a path needs no quoting.
Value parse_override(const std::string& text);

// The document that gives, with no options, what this one gives with those overrides and that output. They
// must have passed the check.
Document with_options_written(Document document, const Catalogue& catalogue, const CheckOptions& options);

}  // namespace headrace
