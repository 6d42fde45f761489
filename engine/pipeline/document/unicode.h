#pragma once

#include <string>

namespace headrace {

// The text in Unicode's composed form (NFC). macOS stores an accent in a file's name apart from its letter,
// and keyboards type them as one. Text that is not UTF-8 comes back as it is.
std::string composed(const std::string& text);

}  // namespace headrace
