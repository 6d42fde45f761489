#include "ui/editing/commands.h"

#include <algorithm>

#include "core/text.h"
#include "pipeline/document/literal.h"
#include "pipeline/document/references.h"
#include "ui/document/branches.h"
#include "ui/document/frames.h"
#include "ui/document/notes.h"
#include "ui/document/outputs.h"
#include "ui/document/spacing.h"
#include "ui/editing/presets.h"

namespace headrace::ui {
namespace {

constexpr const char* kShardReader = "reader";

// A new port is written straight after `type`, as people write it, and not under a long function.
void plug(Document& document, const Catalogue& catalogue, const Wire& wire) {
  const bool is_new = document.parameter(wire.to, wire.port) == nullptr;
  connect(document, catalogue, wire);
  std::vector<Value::Entry>& entries = document.root().find("nodes")->find(wire.to)->entries;
  if (is_new && entries.size() > 2) std::rotate(entries.begin() + 1, entries.end() - 1, entries.end());
}

// A source in a branch that has no data of its own is meant to read the interleave's item.
void open_items_in_branches(Document& document, const Catalogue& catalogue) {
  for (const Branch& branch : branches_of(wires_of(document, catalogue))) {
    for (const std::string& id : branch.nodes) {
      const NodeDescriptor* descriptor = catalogue.find(document.type_of(id));
      const ParameterSpec* data = descriptor ? data_parameter(*descriptor) : nullptr;
      if (data && !document.parameter(id, data->name))
        document.set_parameter(id, data->name, Value::scalar(kItemPath));
    }
  }
}

// Gives a new interleave its list of files and its reader, to the left of it. Returns the list's id.
std::string add_shards(const Design& design, Document& document, const std::string& interleave,
                       QPointF place) {
  const auto add_input = [&](const char* stem, const char* type, const char* port, double below) {
    std::string id = document.unused_id(stem);
    document.add_node(id, type);
    const QPointF corner = place + QPointF(-kColumnPitch, below);
    put(document, id, corner + offset_to_free_space(design, document, {corner, kCardSize}));
    connect(document, design.catalogue(), {id, interleave, port});
    return id;
  };
  std::string files = add_input("shards", "list_files", "input", 0);
  add_input(kShardReader, "webdataset", "each", kRowPitch + kZonePadding + kZoneTitleHeight);
  return files;
}

// Replaces the wire in place, because the order of an `inputs` list is the order of the fields.
void change_source(Document& document, const Wire& wire, const std::string& from) {
  Value value = *document.parameter(wire.to, wire.port);
  (value.is_list() ? value.items.at(wire.index) : value) = Value::scalar(from);
  document.set_parameter(wire.to, wire.port, std::move(value));
}

// The output moves on with the end of its chain.
void pass_output(Document& document, const std::string& from, const std::string& to) {
  if (named_output(document) == from) name_output(document, to);
}

void splice(const Design& design, Document& document, const std::string& id, QPointF place,
            const Wire& wire) {
  const NodeDescriptor& descriptor = *design.catalogue().find(document.type_of(id));
  change_source(document, wire, id);
  const std::vector<Wire> wires = wires_of(document, design.catalogue());
  if (const auto input = std::ranges::find(wires, id, &Wire::to); input != wires.end()) {
    change_source(document, *input, wire.from);
  } else {
    plug(document, design.catalogue(), {wire.from, id, main_port(descriptor)->name});
  }
  if (!stay_arranged(design, document)) place_in_wire(design, document, id, place, wire);
}

// Rewires the readers of these nodes, and `output`, to the nodes' own input, where there is exactly one.
void route_past(Document& document, const std::vector<Wire>& wires, const Selection& nodes) {
  std::map<std::string, std::vector<std::string>> inputs;
  for (const Wire& wire : wires) {
    if (!is_branch(wire)) inputs[wire.to].push_back(wire.from);
  }
  const auto stand_in = [&](std::string id) {
    for (size_t step = 0; step < nodes.size() && nodes.contains(id) && inputs[id].size() == 1; ++step)
      id = inputs[id].front();
    return id;
  };
  for (const Wire& wire : wires) {
    if (nodes.contains(wire.to) || !nodes.contains(wire.from)) continue;
    if (const std::string from = stand_in(wire.from); from != wire.to) change_source(document, wire, from);
  }
  const std::string output = named_output(document);
  if (nodes.contains(output)) pass_output(document, output, stand_in(output));
}

// Removes the wires between these nodes and the rest. It goes backwards, to keep indices valid.
void cut_loose(Document& document, const Catalogue& catalogue, const Selection& nodes) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  for (auto wire = wires.rbegin(); wire != wires.rend(); ++wire) {
    if (nodes.contains(wire->from) != nodes.contains(wire->to)) disconnect(document, *wire);
  }
}

// Also writes down where the other nodes stand, so that the file reopens as it looks now.
void shift(const Design& design, Document& document, const Selection& notes, QPointF by) {
  for (const std::string& id : document.node_ids()) {
    const bool moves = design.selection().contains(id);
    if (moves || !document.position(id)) put(document, id, design.position_of(id) + (moves ? by : QPointF()));
  }
  for (const FreeNote& note : free_notes(document)) {
    if (notes.contains(note.key)) write_note(document, {note.key, note.place + by, note.text});
  }
}

// With `may_move`, the node may go somewhere other than `place`, to keep an arranged design arranged.
void add(Design& design, const NodeDescriptor& descriptor, QPointF place, const std::optional<Wire>& wire,
         bool may_move) {
  design.finish_typing();
  const std::string id = design.document().unused_id(name_for(descriptor));
  std::string selected = id;
  const bool with_shards = &descriptor == &sharded_files();
  if (with_shards && !wire) place.rx() += kColumnPitch;  // the list of files takes the place itself
  design.edit_layout("add node", [&](Document& document) {
    rename_node(document, design.catalogue(), add_starter_node(document, descriptor), id);
    if (wire && !wire->from.empty() && !wire->to.empty()) return splice(design, document, id, place, *wire);
    put(document, id, place);
    if (with_shards) selected = add_shards(design, document, id, place);
    if (wire) {
      plug(document, design.catalogue(),
           wire->from.empty() ? Wire{id, wire->to, wire->port}
                              : Wire{wire->from, id, main_port(descriptor)->name});
      if (may_move) stay_arranged(design, document);
    }
    open_items_in_branches(document, design.catalogue());
    keep_output(design, document);
  });
  design.select({selected});
}

}  // namespace

const ParameterSpec* data_parameter(const NodeDescriptor& descriptor) {
  for (const ParameterSpec& spec : descriptor.parameters) {
    if (spec.required() && (spec.type == ParameterType::Files || spec.type == ParameterType::Folder))
      return &spec;
  }
  return nullptr;
}

bool is_stage(const NodeDescriptor& descriptor) { return main_port(descriptor) && !descriptor.is_consumer(); }

bool is_bypassed(const Document& document, const std::string& id) {
  const Value* bypass = document.parameter(id, "bypass");
  return bypass && parse_boolean(bypass->text).value_or(false);
}

void add_node(Design& design, const NodeDescriptor& descriptor, QPointF place,
              const std::optional<Wire>& wire) {
  add(design, descriptor, place, wire, false);
}

void append_node(Design& design, const NodeDescriptor& descriptor, QPointF fallback) {
  design.finish_typing();
  const std::string previous = design.selected_node();
  const NodeDescriptor* previous_type = design.descriptor_of(previous);
  const bool is_end = previous_type && previous_type->is_consumer();
  QPointF place = fallback;
  std::optional<Wire> wire;
  if (!previous.empty() && !is_end && main_port(descriptor)) {
    place = design.position_of(previous) + QPointF(kColumnPitch, 0);
    wire = Wire{.from = previous};
  }
  // Nothing can follow a consumer, so a stage goes in before it.
  for (const Wire& existing : wires_of(design.document(), design.catalogue())) {
    if ((is_end ? existing.to : existing.from) == previous && is_stage(descriptor))
      return add_node(design, descriptor, design.position_of(existing.from) + QPointF(kColumnPitch, 0),
                      existing);
  }
  add(design, descriptor, place + offset_to_free_space(design, design.document(), {place, kCardSize}), wire,
      true);
}

void rewire(Design& design, const std::optional<Wire>& old_wire, const std::optional<Wire>& new_wire) {
  design.edit(
      !old_wire  ? "connect"
      : new_wire ? "rewire"
                 : "disconnect",
      [&](Document& document) {
        if (old_wire && new_wire && old_wire->to == new_wire->to && old_wire->port == new_wire->port) {
          change_source(document, *old_wire, new_wire->from);
        } else {
          if (old_wire) disconnect(document, *old_wire);
          if (new_wire) plug(document, design.catalogue(), *new_wire);
        }
        if (new_wire) open_items_in_branches(document, design.catalogue());
        if (!old_wire) keep_output(design, document);
      });
}

void cut_wires(Design& design, std::vector<Wire> wires) {
  std::ranges::sort(wires, std::greater(), &Wire::index);  // keeps the others' indices valid
  design.edit("cut wires", [&](Document& document) {
    for (const Wire& wire : wires) disconnect(document, wire);
  });
}

void move_selection(Design& design, const Selection& notes, QPointF by, const std::optional<Wire>& into) {
  if (by.isNull()) return;
  design.edit(into ? "splice" : "move", [&](Document& document) {
    shift(design, document, notes, by);
    const std::string id = design.selected_node();
    if (!into) return;
    route_past(document, wires_of(document, design.catalogue()), {id});
    splice(design, document, id, design.position_of(id) + by, *into);
  });
}

void nudge_selection(Design& design, const Selection& notes, QPointF by) {
  design.edit(
      "move", [&](Document& document) { shift(design, document, notes, by); },
      "nudge " + join(std::vector(notes.begin(), notes.end()), ","));
}

void retype_shard_reader(const Design& design, Document& document, const std::string& files,
                         const std::string& type) {
  const NodeDescriptor* descriptor = design.catalogue().find(type);
  const ParameterSpec* path = descriptor ? descriptor->find("path") : nullptr;
  if (!path || path->type != ParameterType::Files) return;
  for (const Branch& branch : branches_of(wires_of(document, design.catalogue()))) {
    const Value* items = document.parameter(branch.owner, "input");
    for (const std::string& id : items && items->text == files ? branch.nodes : Selection()) {
      if (id.starts_with(kShardReader) && design.is_fresh(id) && document.node(id)->entries.size() == 2 &&
          document.parameter(id, "path"))
        document.set_parameter(id, "type", Value::scalar(type));
    }
  }
}

std::string insert_after(const Design& design, Document& document, const std::string& before,
                         const std::string& stem, const std::string& type) {
  const std::vector<Wire> wires = wires_of(document, design.catalogue());
  std::string id = document.unused_id(stem);
  document.add_node(id, type);
  for (const Wire& wire : wires) {
    if (wire.from == before) change_source(document, wire, id);
  }
  plug(document, design.catalogue(), {before, id, "input"});
  pass_output(document, before, id);
  std::vector<Value::Entry>& nodes = document.root().find("nodes")->entries;
  std::rotate(std::ranges::find(nodes, before, &Value::Entry::key) + 1, nodes.end() - 1, nodes.end());
  return id;
}

void exclude_samples(Design& design, const std::map<std::string, std::vector<std::string>>& entries_by_node) {
  design.finish_typing();
  design.edit("exclude samples", [&](Document& document) {
    for (const auto& [node, entries] : entries_by_node) {
      if (!document.node(node)) continue;
      std::vector<Wire> readers = wires_of(document, design.catalogue());
      std::erase_if(readers, [&, &node = node](const Wire& wire) { return wire.from != node; });
      const auto lists = [&](const std::string& id) { return document.parameter(id, "origins") != nullptr; };
      const std::string id = lists(node) ? node
                             : readers.size() == 1 && lists(readers[0].to)
                                 ? readers[0].to
                                 : insert_after(design, document, node, "kept", "exclude");
      Value list = lists(id) ? *document.parameter(id, "origins") : Value::list();
      if (list.is_scalar()) list = Value::list({list});
      std::set<std::string> listed;
      for (const Value& item : list.items) listed.insert(item.text);
      for (const std::string& entry : entries) {
        if (listed.insert(entry).second) list.items.push_back(Value::scalar(escape_references(entry)));
      }
      document.set_parameter(id, "origins", std::move(list));
    }
    place_new_stages(design, document);
  });
}

void remove_nodes(Document& document, const Catalogue& catalogue, const Selection& nodes) {
  cut_loose(document, catalogue, nodes);
  remove_from_frames(document, nodes);
  if (nodes.contains(named_output(document))) document.root().erase("output");
  if (Value* all = document.root().find("nodes"))
    std::erase_if(all->entries, [&nodes](const Value::Entry& node) { return nodes.contains(node.key); });
  for (const std::string& id : nodes) document.set_position(id, std::nullopt);
}

void delete_selection(Design& design, const Selection& notes, const QString& label) {
  design.finish_typing();
  design.edit(label, [&](Document& document) {
    route_past(document, wires_of(document, design.catalogue()), design.selection());
    remove_nodes(document, design.catalogue(), design.selection());
    for (const std::string& key : notes) write_note(document, {.key = key});
  });
}

void detach_selection(Design& design) {
  design.finish_typing();
  design.edit("detach", [&](Document& document) {
    route_past(document, wires_of(document, design.catalogue()), design.selection());
    cut_loose(document, design.catalogue(), design.selection());
    if (document.root() == design.document().root()) return;
    QRectF area;
    for (const std::string& id : design.selection()) area |= QRectF(design.position_of(id), kCardSize);
    shift(design, document, {}, offset_to_free_space(design, document, area));
  });
}

bool swap_stages(Design& design, const std::string& earlier, const std::string& later) {
  design.finish_typing();
  const std::vector<Wire> wires = wires_of(design.document(), design.catalogue());
  std::map<std::string, std::vector<Wire>> inputs;
  for (const Wire& wire : wires) {
    if (!is_branch(wire)) inputs[wire.to].push_back(wire);
  }
  for (const std::string& id : {earlier, later}) {
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    if (!descriptor || !is_stage(*descriptor) || inputs[id].size() != 1) return false;
  }
  if (inputs[later].front().from != earlier || std::ranges::count(wires, earlier, &Wire::from) != 1)
    return false;
  design.edit_layout("reorder", [&](Document& document) {
    for (const Wire& wire : wires) {
      if (wire.from == later) change_source(document, wire, earlier);
    }
    change_source(document, inputs[later].front(), inputs[earlier].front().from);
    change_source(document, inputs[earlier].front(), later);
    pass_output(document, later, earlier);
    put(document, earlier, design.position_of(later));
    put(document, later, design.position_of(earlier));
  });
  return true;
}

bool toggle_bypass(Design& design) {
  Selection stages = design.selection();
  std::erase_if(stages, [&design](const std::string& id) {
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    return !descriptor || !is_stage(*descriptor);
  });
  design.edit("bypass", [&](Document& document) {
    const bool all =
        std::ranges::all_of(stages, [&](const std::string& id) { return is_bypassed(document, id); });
    for (const std::string& id : stages)
      document.set_parameter(id, "bypass", all ? Value() : Value::scalar("true"));
  });
  return !stages.empty();
}

void arrange_all(Design& design) {
  design.edit("arrange", [&](Document& document) {
    Placement placement = arrange(document.node_ids(), wires_of(document, design.catalogue()));
    double bottom = 0;
    for (const std::string& id : document.node_ids()) {
      put(document, id, placement[id]);
      bottom = std::max(bottom, placement[id].y() + kRowPitch);
    }
    QPointF place(-kColumnPitch, bottom + kRowPitch / 3);
    for (const FreeNote& note : free_notes(document))
      write_note(document, {note.key, place += QPointF(kColumnPitch, 0), note.text});
  });
}

}  // namespace headrace::ui
