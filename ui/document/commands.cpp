#include "ui/document/commands.h"

#include <QRectF>
#include <algorithm>

#include "core/text.h"

namespace headrace::ui {
namespace {

void put(Document& document, const std::string& id, QPointF place) {
  document.set_position(id, CanvasPoint{place.x(), place.y()});
}

// A new port is written straight after `type`, as people write it, and not under a long function.
void plug(Document& document, const Catalogue& catalogue, const Wire& wire) {
  const bool is_new = document.parameter(wire.to, wire.port) == nullptr;
  connect(document, catalogue, wire);
  std::vector<Value::Entry>& entries = document.root().find("nodes")->find(wire.to)->entries;
  if (is_new && entries.size() > 2) std::rotate(entries.begin() + 1, entries.end() - 1, entries.end());
}

// In place, because the order of an `inputs` list is the order of the fields.
void change_source(Document& document, const Wire& wire, const std::string& from) {
  Value value = *document.parameter(wire.to, wire.port);
  (value.is_list() ? value.items.at(wire.index) : value) = Value::scalar(from);
  document.set_parameter(wire.to, wire.port, std::move(value));
}

// Also pushes the rest of the row along, where the wire is too short for the node.
void splice(const Design& design, Document& document, const std::string& id, QPointF place,
            const Wire& wire) {
  const NodeDescriptor& descriptor = *design.catalogue().find(document.type_of(id));
  change_source(document, wire, id);
  plug(document, design.catalogue(), {wire.from, id, main_port(descriptor)->name});

  const QPointF from = design.position_of(wire.from);
  const QPointF to = design.position_of(wire.to);
  const auto in_row = [&to](QPointF other) { return std::abs(other.y() - to.y()) < kCardSize.height(); };
  if (from.x() < to.x() && in_row(place)) {
    place = {std::max(place.x(), from.x() + kColumnPitch), to.y()};
    const QPointF push(std::max(0.0, place.x() + kColumnPitch - to.x()), 0);
    for (const std::string& other : design.document().node_ids()) {
      const QPointF at = design.position_of(other);
      if (at.x() >= to.x() && in_row(at)) put(document, other, at + push);
    }
  }
  put(document, id, place);
}

// Goes down from `area` until it covers no card, and returns how far that is.
QPointF way_to_free_space(const Design& design, const QRectF& area) {
  std::vector<QRectF> cards;
  for (const std::string& id : design.document().node_ids())
    cards.emplace_back(design.position_of(id), kCardSize);
  QPointF way;
  while (
      std::ranges::any_of(cards, [&](const QRectF& card) { return card.intersects(area.translated(way)); })) {
    way.ry() += kRowPitch * 4 / 3;
  }
  return way;
}

void remove_and_heal(Document& document, const Catalogue& catalogue, const std::string& id) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  const NodeDescriptor* descriptor = catalogue.find(document.type_of(id));
  const ParameterSpec* port = descriptor ? main_port(*descriptor) : nullptr;
  std::vector<std::string> inputs;
  for (const Wire& wire : wires) {
    if (port && wire.to == id && wire.port == port->name) inputs.push_back(wire.from);
  }
  if (inputs.size() == 1) {
    for (const Wire& wire : wires) {
      if (wire.from == id) change_source(document, wire, inputs.front());
    }
  }
  remove_node(document, catalogue, id);
}

}  // namespace

const ParameterSpec* main_port(const NodeDescriptor& descriptor) {
  for (const ParameterSpec& spec : descriptor.parameters) {
    if (spec.type == ParameterType::Input || spec.type == ParameterType::Inputs) return &spec;
  }
  return nullptr;
}

bool is_stage(const NodeDescriptor& descriptor) { return main_port(descriptor) && !descriptor.is_consumer(); }

bool is_bypassed(const Document& document, const std::string& id) {
  const Value* bypass = document.parameter(id, "bypass");
  return bypass && lower_ascii(bypass->text) == "true";
}

void add_node(Design& design, const NodeDescriptor& descriptor, QPointF place,
              const std::optional<Wire>& wire) {
  std::string id;
  design.finish_typing();
  design.edit_layout("add node", [&](Document& document) {
    id = add_starter_node(document, descriptor);
    put(document, id, place);
    if (!wire) return;
    if (wire->to.empty()) {
      plug(document, design.catalogue(), {wire->from, id, main_port(descriptor)->name});
    } else if (wire->from.empty()) {
      plug(document, design.catalogue(), {id, wire->to, wire->port});
    } else {
      splice(design, document, id, place, *wire);
    }
  });
  design.select({id});
}

void append_node(Design& design, const NodeDescriptor& descriptor, QPointF fallback) {
  design.finish_typing();
  const std::string previous = design.selected_node();
  const NodeDescriptor* previous_type = design.descriptor_of(previous);
  QPointF place = fallback;
  std::optional<Wire> wire;
  if (previous_type && !previous_type->is_consumer() && main_port(descriptor)) {
    place = design.position_of(previous) + QPointF(kColumnPitch, 0);
    wire = Wire{.from = previous};
    for (const Wire& existing : wires_of(design.document(), design.catalogue())) {
      if (existing.from == previous && is_stage(descriptor))
        return add_node(design, descriptor, place, existing);
    }
  }
  add_node(design, descriptor, place + way_to_free_space(design, {place, kCardSize}), wire);
}

void add_folder_source(Design& design, const std::string& folder, QPointF near) {
  for (NodeDescriptor descriptor : design.catalogue().descriptors()) {
    const auto path = std::ranges::find(descriptor.parameters, ParameterType::Folder, &ParameterSpec::type);
    if (main_port(descriptor) || path == descriptor.parameters.end()) continue;
    path->starter = to_flow_yaml(Value::scalar(folder));
    return append_node(design, descriptor, near);
  }
}

void rewire(Design& design, const std::optional<Wire>& old_wire, const std::optional<Wire>& new_wire) {
  design.edit(
      !old_wire  ? "connect"
      : new_wire ? "rewire"
                 : "disconnect",
      [&](Document& document) {
        if (old_wire && new_wire && old_wire->to == new_wire->to && old_wire->port == new_wire->port) {
          return change_source(document, *old_wire, new_wire->from);
        }
        if (old_wire) disconnect(document, *old_wire);
        if (new_wire) plug(document, design.catalogue(), *new_wire);
      });
}

void move_selection(Design& design, QPointF by, const std::optional<Wire>& into) {
  if (by.isNull()) return;
  design.edit_layout("move", [&](Document& document) {
    for (const std::string& id : design.selection()) {
      const QPointF place = design.position_of(id) + by;
      into ? splice(design, document, id, place, *into) : put(document, id, place);
    }
  });
}

void delete_selection(Design& design) {
  design.finish_typing();
  design.edit("delete", [&](Document& document) {
    for (const std::string& id : design.selection()) remove_and_heal(document, design.catalogue(), id);
  });
}

void toggle_bypass(Design& design) {
  design.edit("bypass", [&](Document& document) {
    for (const std::string& id : design.selection()) {
      const NodeDescriptor* descriptor = design.descriptor_of(id);
      if (!descriptor || !is_stage(*descriptor)) continue;
      document.set_parameter(id, "bypass", is_bypassed(document, id) ? Value() : Value::scalar("true"));
    }
  });
}

void arrange_all(Design& design) {
  design.edit("arrange", [&](Document& document) {
    Placement placement = arrange(document.node_ids(), wires_of(document, design.catalogue()));
    for (const std::string& id : document.node_ids()) put(document, id, placement[id]);
  });
}

std::string copy_selection(const Design& design) {
  Document copy = design.document();
  for (const std::string& id : copy.node_ids()) {
    const QPointF place = design.position_of(id);
    design.selection().contains(id) ? put(copy, id, place) : remove_node(copy, design.catalogue(), id);
  }
  copy.root().erase("output");
  return copy.to_text();
}

void paste(Design& design, const std::string& text) {
  design.finish_typing();
  Document source = Document::parse(text);
  if (source.node_ids().empty()) fail("the text holds no nodes. Copy some nodes, or a whole pipeline file.");
  require_drawable(source.node_ids().size() + design.document().node_ids().size());
  for (const std::string& id : source.node_ids()) {
    std::string free_id = id;
    for (int number = 2; design.document().node(free_id) || (free_id != id && source.node(free_id));
         ++number) {
      free_id = id + "_" + std::to_string(number);
    }
    if (free_id != id) rename_node(source, design.catalogue(), id, free_id);
  }
  Design pasted(design.catalogue());
  pasted.reset(source);
  const std::vector<std::string> ids = source.node_ids();
  QRectF area;
  for (const std::string& id : ids) area |= QRectF(pasted.position_of(id), kCardSize);
  const QPointF way = way_to_free_space(design, area);

  design.edit_layout("paste", [&](Document& document) {
    for (const std::string& id : ids) {
      document.add_node(id, source.type_of(id));
      for (const Value::Entry& entry : source.node(id)->entries)
        document.set_parameter(id, entry.key, entry.value);
      put(document, id, pasted.position_of(id) + way);
    }
    // The nodes may need their variables, but those of this design win.
    const Value* theirs = source.root().find("variables");
    if (!theirs || theirs->entries.empty()) return;
    const Value* ours = document.root().find("variables");
    Value variables = ours ? *ours : Value::map();
    for (const Value::Entry& entry : theirs->entries) {
      if (!variables.find(entry.key)) variables.set(entry.key, entry.value);
    }
    document.root().set("variables", std::move(variables));
  });
  design.select({ids.begin(), ids.end()});
}

}  // namespace headrace::ui
