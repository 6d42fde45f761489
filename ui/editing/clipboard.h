#pragma once

#include "ui/document/design.h"

// Nodes and free notes as the text of a pipeline file.
namespace headrace::ui {

std::string copy_selection(const Design& design, const Selection& notes);
// Adds the nodes, notes and variables of `source`, renamed where names clash, as one undo step. They go at
// the first free place from `corner`, or else from where they stood. Throws Error if there are none, or too
// many.
void insert_nodes(Design& design, Document source, const QString& label, std::optional<QPointF> corner = {});
// Inserts the nodes of a pipeline's text, or of some lines from under its `nodes:`.
void paste(Design& design, const std::string& text, std::optional<QPointF> corner = {});
// Like a copy and a paste, but the copies also read what the originals read. Throws Error past the limit.
void duplicate_selection(Design& design, const Selection& notes);

}  // namespace headrace::ui
