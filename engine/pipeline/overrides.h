#pragma once

#include "pipeline/check.h"

namespace headrace {

// A list, a map or quoted text is YAML. Anything else stands as typed, so a path needs no quoting.
Value parse_override(const std::string& text);

// The document that gives, with no options, what this one gives with those overrides and that output. They
// must have passed the check.
Document with_options_written(Document document, const Catalogue& catalogue, const CheckOptions& options);

}  // namespace headrace
