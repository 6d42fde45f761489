#pragma once

#include <string>
#include <string_view>

namespace headrace::remote {

std::string_view trimmed(std::string_view text);

// The first of these environment variables that is set; empty if none is. It is trimmed, as a secret that was
// taken from a file often ends in a line break.
std::string setting(std::initializer_list<const char*> names);

// A number from the environment. Throws Error if it is set to anything but one from `least` to `most`.
double numeric_setting(const char* name, double fallback, double least, double most);

}  // namespace headrace::remote
