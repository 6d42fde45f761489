#pragma once

#include <string>

namespace headrace::fn {

// Reads a time as Python's strptime does, in English, and gives its seconds since 1970. It is in UTC unless
// the format has %z. Throws Error.
double parse_time(std::string_view text, const std::string& format);

}  // namespace headrace::fn
