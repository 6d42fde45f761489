#pragma once

#include "ui/document/design.h"

// Which chain runs, where a design has several.
namespace headrace::ui {

// The port that a node's main input goes to; null for a source.
const ParameterSpec* main_port(const NodeDescriptor& descriptor);

// Empty unless the file names one.
std::string named_output(const Document& document);
void name_output(Document& document, const std::string& id);

// The nodes that nothing reads, except for stages that have no input yet.
Selection ends_of(const Document& document, const Catalogue& catalogue);

// The ends to choose from before a run; none if there is only one, or the file names its output.
Selection chains_to_choose_from(const Design& design);

// Call this in an edit that adds nodes or wires, so that the same chain still runs. A lone consumer is named
// as the output once a second chain appears, and an output at the end of a chain moves to the chain's new
// end.
void keep_output(const Design& design, Document& document);

// Names the node as the output, or clears the output if it already is that node. This is one undo step.
void toggle_output(Design& design, const std::string& id);

}  // namespace headrace::ui
