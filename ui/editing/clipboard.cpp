#include "ui/editing/clipboard.h"

#include <algorithm>

#include "pipeline/variable_uses.h"
#include "ui/document/frames.h"
#include "ui/document/notes.h"
#include "ui/document/outputs.h"
#include "ui/document/spacing.h"
#include "ui/editing/commands.h"

namespace headrace::ui {
namespace {

// Goes backwards, because a variable can be used by a later one.
void drop_unused_variables(Document& part) {
  const std::vector<std::string> names = variable_names(part);
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    if (uses_of(part, *name).empty()) erase_variable(part, *name);
  }
}

// The selected nodes and notes, with their places.
Document part_of(const Design& design, const Selection& notes, bool keep_inputs) {
  Document part = design.document();
  Selection others;
  for (const std::string& id : part.node_ids()) {
    if (design.selection().contains(id)) {
      put(part, id, design.position_of(id));
    } else {
      others.insert(id);
    }
  }
  remove_nodes(part, design.catalogue(), others);
  if (keep_inputs) {
    for (const std::string& id : design.selection())
      *part.root().find("nodes")->find(id) = *design.document().node(id);
  }
  for (const FreeNote& note : free_notes(part)) {
    if (!notes.contains(note.key)) write_note(part, {.key = note.key});
  }
  part.root().erase("output");
  drop_unused_variables(part);
  return part;
}

void rename_clashes(const Design& design, Document& source) {
  Selection taken;
  for (const std::string& id : design.document().node_ids()) taken.insert(id);
  for (const FreeNote& note : free_notes(design.document())) taken.insert(note.key);
  const Selection ours = taken;
  for (const std::string& id : source.node_ids()) taken.insert(id);
  for (const FreeNote& note : free_notes(source)) taken.insert(note.key);
  for (const std::string& id : source.node_ids()) {
    if (!ours.contains(id)) continue;
    // A copy of batch_2 is batch_3, not batch_2_2.
    const size_t last = id.find_last_not_of("0123456789");
    const bool numbered = last != std::string::npos && last + 1 < id.size() && id[last] == '_';
    const std::string stem = numbered ? id.substr(0, last + 1) : id + "_";
    int number = 2;
    while (!taken.insert(stem + std::to_string(number)).second) ++number;
    rename_with_frame(source, design.catalogue(), id, stem + std::to_string(number));
  }
}

// Adds the variables that the pasted nodes need. A variable that the design already has keeps its value.
void add_variables(Document& document, const Document& source) {
  for (const std::string& name : variable_names(source)) {
    if (!find_variable(document, name)) set_variable(document, name, *find_variable(source, name));
  }
}

}  // namespace

void insert_nodes(Design& design, Document source, const QString& label, std::optional<QPointF> corner) {
  design.finish_typing();
  const std::vector<FreeNote> notes = free_notes(source);
  if (source.node_ids().empty() && notes.empty())
    fail("the text holds no nodes. Copy some nodes, or a whole pipeline file.");
  require_drawable(source.node_ids().size() + design.document().node_ids().size());
  rename_clashes(design, source);
  Design pasted(design.catalogue());
  pasted.reset(source);
  const std::vector<std::string> ids = source.node_ids();
  QRectF area;
  for (const std::string& id : ids) area |= QRectF(pasted.position_of(id), kCardSize);
  const QPointF start = ids.empty() ? notes.front().place : area.topLeft();
  QPointF way = corner ? *corner - start : ids.empty() ? QPointF(30, 30) : QPointF();
  way += offset_to_free_space(design, design.document(), area.translated(way));

  design.edit_layout(label, [&](Document& document) {
    for (const std::string& id : ids) {
      document.add_node(id, {});
      *document.root().find("nodes")->find(id) = *source.node(id);
      put(document, id, pasted.position_of(id) + way);
    }
    for (const FreeNote& note : notes)
      write_note(document, {unused_layout_key(document, "note"), note.place + way, note.text});
    for (const Frame& frame : frames_of(source)) {
      if (frame.nodes.size() > 1) write_frame(document, {{}, frame.title, frame.nodes, frame.collapsed});
    }
    add_variables(document, source);
    if (design.document().node_ids().empty() && source.node(named_output(source)))
      name_output(document, named_output(source));
    keep_output(design, document);
  });
  design.select({ids.begin(), ids.end()});
}

std::string copy_selection(const Design& design, const Selection& notes) {
  return part_of(design, notes, false).to_text();
}

void paste(Design& design, const std::string& text, std::optional<QPointF> corner) {
  Document source = Document::parse(text);
  const auto is_node = [](const Value::Entry& entry) {
    return entry.key != "nodes" && entry.value.find("type");
  };
  if (std::ranges::all_of(source.root().entries, is_node)) {
    const Value nodes = source.root();
    source = {};
    source.root().set("nodes", nodes);
  }
  insert_nodes(design, std::move(source), "paste", corner);
}

void duplicate_selection(Design& design, const Selection& notes) {
  design.finish_typing();
  insert_nodes(design, part_of(design, notes, true), "duplicate");
}

}  // namespace headrace::ui
