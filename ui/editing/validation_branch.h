#pragma once

#include "ui/document/design.h"

namespace headrace::ui {

// Adds a chain like the one that ends in `end`, in order and without its random steps. It reads the other
// part of the chain's split, or the validation folder beside its own; failing those, a split is added. This
// is one undo step. It returns a sentence about what it did, and throws Error if the chain has no one source.
QString add_validation_branch(Design& design, const std::string& end);

}  // namespace headrace::ui
