#pragma once

#include "pipeline/document.h"

namespace headrace {

// Whether `text` uses the variable only in the password or query of a URL.
bool is_in_credentials(std::string_view text, std::string_view variable);

// With the passwords and queries of its URLs hidden, and the values of the variables that go into them.
Document without_secrets(Document document);

}  // namespace headrace
