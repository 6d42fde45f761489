#pragma once

#include <dlfcn.h>

#include "core/error.h"

namespace headrace {

// A function from a library that is loaded on first use, and then stays. `need` begins the error.
template <typename Function>
Function* library_function(const char* library, const char* name, const char* need) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (function == nullptr) fail_as("missing-library", "{}, which cannot be loaded: {}.", need, dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace headrace
