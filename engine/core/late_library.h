#pragma once

#include <dlfcn.h>

#include "core/error.h"

namespace headrace {

// Looks up a function in a library that is loaded on first use and never unloaded. If that fails, the error
// message starts with `need`.
template <typename Function>
Function* library_function(const char* library, const char* name, const char* need) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (function == nullptr) fail_as("missing-library", "{}, which cannot be loaded: {}.", need, dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace headrace

// Declares a member that points to the function of that name, as `load<Type>(name)` finds it.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HEADRACE_FUNCTION(name) decltype(::name)* name = load<decltype(::name)>(#name)
