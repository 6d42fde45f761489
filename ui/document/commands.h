#pragma once

#include "ui/document/design.h"

// What the canvas and the menus do to a design. Each command is one undo step.
namespace headrace::ui {

// The port that a node's main input goes to; null for a source.
const ParameterSpec* main_port(const NodeDescriptor& descriptor);
// Whether it has both an input and an output, and so fits into a wire.
bool is_stage(const NodeDescriptor& descriptor);
bool is_bypassed(const Document& document, const std::string& id);

// A wire with one end left empty stands for a wire to or from the new node; one with both is spliced.
void add_node(Design& design, const NodeDescriptor& descriptor, QPointF place,
              const std::optional<Wire>& wire = {});
// After the selected node, and wired to it where it can be; else at the first free place from `fallback`.
void append_node(Design& design, const NodeDescriptor& descriptor, QPointF fallback);

// The catalogue's first source that reads a folder, set to this one.
void add_folder_source(Design& design, const std::string& folder, QPointF near);

// Either may be absent: a new wire, or one pulled off.
void rewire(Design& design, const std::optional<Wire>& old_wire, const std::optional<Wire>& new_wire);
// `into` splices the one selected node into that wire.
void move_selection(Design& design, QPointF by, const std::optional<Wire>& into = {});
// Readers of a deleted stage go on to read its input.
void delete_selection(Design& design);
void toggle_bypass(Design& design);
void arrange_all(Design& design);

// The selected nodes as a pipeline file.
std::string copy_selection(const Design& design);
// Adds the nodes of a pipeline file, renamed where they clash. Throws Error when the text is not one.
void paste(Design& design, const std::string& text);

}  // namespace headrace::ui
