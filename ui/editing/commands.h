#pragma once

#include "ui/document/design.h"

// What the canvas and the menus do to a design. Each command is one undo step. `notes` are the keys of the
// free notes that are selected along with the design's nodes.
namespace headrace::ui {

// What a reader's path becomes when it is wired into an interleave's branch.
inline constexpr const char* kItemPath = "${item.path}";

// Whether it has both an input and an output, and so fits into a wire.
bool is_stage(const NodeDescriptor& descriptor);
// The files or folder that a source must be given; null if it has none.
const ParameterSpec* data_parameter(const NodeDescriptor& descriptor);
bool is_bypassed(const Document& document, const std::string& id);

// A wire with one end left empty stands for a wire to or from the new node; one with both is spliced.
void add_node(Design& design, const NodeDescriptor& descriptor, QPointF place,
              const std::optional<Wire>& wire = {});
// After the selected node, and wired to it where it can be; else at the first free place from `fallback`.
void append_node(Design& design, const NodeDescriptor& descriptor, QPointF fallback);

// Either may be absent: a new wire, or one pulled off.
void rewire(Design& design, const std::optional<Wire>& old_wire, const std::optional<Wire>& new_wire);
void cut_wires(Design& design, std::vector<Wire> wires);
// `into` splices the one selected node into that wire, and heals the chain that it leaves.
void move_selection(Design& design, const Selection& notes, QPointF by, const std::optional<Wire>& into = {});
// The same, but nudges in a row share a step.
void nudge_selection(Design& design, const Selection& notes, QPointF by);
// Readers of a deleted stage go on to read its input.
void delete_selection(Design& design, const Selection& notes, const QString& label = "delete");
// The same for the readers, but the nodes stay, with only the wires between them.
void detach_selection(Design& design);
// Has two stages, of which `later` reads `earlier`, change places. False if that is not what they are.
bool swap_stages(Design& design, const std::string& earlier, const std::string& later);
// False if no stage is selected.
bool toggle_bypass(Design& design);
void arrange_all(Design& design);

// Gives the untouched reader of "Sharded files" whose list is `files` that type, if it is one that reads
// records.
void retype_shard_reader(const Design& design, Document& document, const std::string& files,
                         const std::string& type);

// Removes nodes, with their wires and places.
void remove_nodes(Document& document, const Catalogue& catalogue, const Selection& nodes);

}  // namespace headrace::ui
