#pragma once

#include <optional>

#include "function/graph/operation.h"

namespace headrace::fn {

struct LookupTable {
  Tensor vocabulary;
  bool must_find;  // else an absent value gives -1
};

// Nothing for any other operation than `lookup`.
std::optional<LookupTable> lookup_table(const Operation& operation);

}  // namespace headrace::fn
