#pragma once

#include "function/syntax/ast.h"

namespace headrace::fn {

// Assignment copies, so `for box in boxes: box[0] += 1` would leave `boxes` as it was. This finds a change to
// a loop's item, a parameter or an alias that nothing reads afterwards, and so was meant for the original.
std::optional<LostChange> find_lost_change(const Definition& definition);

}  // namespace headrace::fn
