#pragma once

#include "pipeline/document/document.h"

namespace headrace {

// Whether it has `token = "..."` or `"password": "..."`, but not `pad_token` or `tokens`.
bool assigns_a_secret(std::string_view written);

// Whether `text` uses the variable only in the password or query of a URL.
bool is_in_credentials(std::string_view text, std::string_view variable);

// Hides the passwords and queries of its URLs, the values of the variables that go into them, and the values
// of variables and arguments that are named like a secret.
Document without_secrets(Document document);

}  // namespace headrace
