#pragma once

#include "ui/document/design.h"

// Which chain runs, where a design has several.
namespace headrace::ui {

// The port that a node's main input goes to; null for a source.
const ParameterSpec* main_port(const NodeDescriptor& descriptor);

// Empty unless the file names one.
std::string named_output(const Document& document);
void name_output(Document& document, const std::string& id);

// The nodes that nothing reads, but for stages that still wait for their first wire.
Selection ends_of(const Document& document, const Catalogue& catalogue);

// The ends to choose from before a run; none if there is only one, or the file names its output.
Selection chains_to_choose_from(const Design& design);

// For an edit of the design that adds nodes or wires, so that what ran before still runs: a lone consumer is
// named as the output once there is a second end, and an output at the end of a chain moves on with that end.
void keep_output(const Design& design, Document& document);

// One undo step. On the output itself, it takes the name out of the file.
void toggle_output(Design& design, const std::string& id);

}  // namespace headrace::ui
