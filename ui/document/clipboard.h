#pragma once

#include "ui/document/design.h"

// Nodes and free notes as the text of a pipeline file.
namespace headrace::ui {

std::string copy_selection(const Design& design, const Selection& notes);
// Adds what the text holds, renamed where names clash, as one undo step. Throws Error if it is no pipeline.
void paste(Design& design, const std::string& text);
// Like a copy and a paste, but the copies also read what the originals read. Throws Error past the limit.
void duplicate_selection(Design& design, const Selection& notes);

}  // namespace headrace::ui
