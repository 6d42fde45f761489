#include "ui/document/clipboard.h"

#include "ui/document/commands.h"
#include "ui/document/notes.h"
#include "ui/document/spacing.h"

namespace headrace::ui {
namespace {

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
    rename_node(source, design.catalogue(), id, stem + std::to_string(number));
  }
}

// The nodes may need their variables, but those of the design win.
void add_variables(Document& document, const Document& source) {
  const Value* theirs = source.root().find("variables");
  if (!theirs || theirs->entries.empty()) return;
  const Value* ours = document.root().find("variables");
  Value variables = ours ? *ours : Value::map();
  for (const Value::Entry& entry : theirs->entries) {
    if (!variables.find(entry.key)) variables.set(entry.key, entry.value);
  }
  document.root().set("variables", std::move(variables));
}

void insert(Design& design, Document source, const QString& label) {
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
  const QPointF way = ids.empty() ? QPointF(30, 30) : way_to_free_space(design, design.document(), area);

  design.edit_layout(label, [&](Document& document) {
    for (const std::string& id : ids) {
      document.add_node(id, {});
      *document.root().find("nodes")->find(id) = *source.node(id);
      put(document, id, pasted.position_of(id) + way);
    }
    for (const FreeNote& note : notes)
      write_note(document, {unused_note_key(document), note.place + way, note.text});
    add_variables(document, source);
  });
  design.select({ids.begin(), ids.end()});
}

}  // namespace

std::string copy_selection(const Design& design, const Selection& notes) {
  return part_of(design, notes, false).to_text();
}

void paste(Design& design, const std::string& text) {
  design.finish_typing();
  insert(design, Document::parse(text), "paste");
}

void duplicate_selection(Design& design, const Selection& notes) {
  design.finish_typing();
  insert(design, part_of(design, notes, true), "duplicate");
}

}  // namespace headrace::ui
