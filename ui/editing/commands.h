#pragma once

#include "ui/document/design.h"

// What the canvas and the menus do to a design. Each command is one undo step. `notes` are the keys of the
// free notes that are selected along with the design's nodes.
namespace headrace::ui {

// The path that a reader gets when it is wired into an interleave's branch.
inline constexpr const char* kItemPath = "${item.path}";

// Whether the node has both an input and an output, and so can be spliced into a wire.
bool is_stage(const NodeDescriptor& descriptor);
// The files or folder that a source must be given; null if it has none.
const ParameterSpec* data_parameter(const NodeDescriptor& descriptor);
bool is_bypassed(const Document& document, const std::string& id);

// The new node goes at the empty end of `wire`. If both ends are set, it is spliced into the wire.
void add_node(Design& design, const NodeDescriptor& descriptor, QPointF place,
              const std::optional<Wire>& wire = {});
// Wires a new node after the selected one if it can, or else puts it in free space near `fallback`.
void append_node(Design& design, const NodeDescriptor& descriptor, QPointF fallback);

// Replaces one wire with another. Leave out `old_wire` to add a wire, or `new_wire` to remove one.
void rewire(Design& design, const std::optional<Wire>& old_wire, const std::optional<Wire>& new_wire);
void cut_wires(Design& design, std::vector<Wire> wires);
// With `into`, the one selected node is spliced into that wire, and its old neighbours are joined.
void move_selection(Design& design, const Selection& notes, QPointF by, const std::optional<Wire>& into = {});
// Moves the selection. Consecutive nudges share one undo step.
void nudge_selection(Design& design, const Selection& notes, QPointF by);
// Readers of a deleted stage go on to read its input.
void delete_selection(Design& design, const Selection& notes, const QString& label = "delete");
// Takes the selected nodes out of their chains. They keep only the wires among themselves.
void detach_selection(Design& design);
// Swaps two neighbouring stages, where `later` reads `earlier`. Returns false if they are not such a pair.
bool swap_stages(Design& design, const std::string& earlier, const std::string& later);
// Returns false if no stage is selected.
bool toggle_bypass(Design& design);
void arrange_all(Design& design);

// Changes the type of the reader that "Sharded files" added after the list `files`, unless the user has
// edited it or that type does not read records.
void retype_shard_reader(const Design& design, Document& document, const std::string& files,
                         const std::string& type);

// Within an edit: adds a node that all the readers of `before` then read instead. Returns its id.
std::string insert_after(const Design& design, Document& document, const std::string& before,
                         const std::string& stem, const std::string& type);
// Lists samples in the exclude node that stands at or after each of those nodes, which is added if there is
// none.
void exclude_samples(Design& design, const std::map<std::string, std::vector<std::string>>& entries_by_node);

// Removes nodes, with their wires and places.
void remove_nodes(Document& document, const Catalogue& catalogue, const Selection& nodes);

}  // namespace headrace::ui
