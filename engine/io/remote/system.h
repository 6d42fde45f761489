#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "core/error.h"

namespace headrace::remote {

// The first of these environment variables that is set; empty if none is.
inline std::string setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// A function from a library that is loaded on first use, and then stays.
template <typename Function>
Function* library_function(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (function == nullptr) fail("remote files need {}, which cannot be loaded: {}.", library, dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace headrace::remote
