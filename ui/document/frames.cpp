#include "ui/document/frames.h"

#include <algorithm>

#include "pipeline/document/literal.h"
#include "ui/document/notes.h"

namespace headrace::ui {

std::vector<Frame> frames_of(const Document& document) {
  std::vector<Frame> frames;
  const Value* layout = document.root().find("layout");
  if (!layout) return frames;
  Selection framed;
  for (const auto& [key, value, where] : layout->entries) {
    const Value* nodes = value.find("nodes");
    if (!nodes || document.node(key)) continue;
    const Value* title = value.find("title");
    const Value* collapsed = value.find("collapsed");
    Frame frame{
        key, title ? title->text : "", {}, collapsed && parse_boolean(collapsed->text).value_or(false)};
    for (const Value& id : nodes->items) {
      if (document.node(id.text) && framed.insert(id.text).second) frame.nodes.insert(id.text);
    }
    if (!frame.nodes.empty()) frames.push_back(std::move(frame));
  }
  return frames;
}

void write_frame(Document& document, const Frame& frame) {
  if (frame.nodes.empty()) return document.set_position(frame.key, std::nullopt);
  Value nodes = Value::list();
  for (const std::string& id : frame.nodes) nodes.items.push_back(Value::scalar(id));
  Value& entry = layout_entry(document, frame.key.empty() ? unused_layout_key(document, "frame") : frame.key);
  entry.set("title", Value::scalar(frame.title));
  entry.set("nodes", std::move(nodes));
  frame.collapsed ? void(entry.set("collapsed", Value::scalar("true"))) : void(entry.erase("collapsed"));
}

void remove_from_frames(Document& document, const Selection& nodes) {
  for (Frame& frame : frames_of(document)) {
    if (std::erase_if(frame.nodes, [&nodes](const std::string& id) { return nodes.contains(id); }) > 0)
      write_frame(document, frame);
  }
}

void rename_with_frame(Document& document, const Catalogue& catalogue, const std::string& id,
                       const std::string& new_id) {
  std::vector<Frame> frames = frames_of(document);
  rename_node(document, catalogue, id, new_id);
  for (Frame& frame : frames) {
    if (frame.nodes.erase(id) == 0) continue;
    frame.nodes.insert(new_id);
    write_frame(document, frame);
  }
}

void frame_selection(Design& design) {
  design.finish_typing();
  design.edit_layout("frame", [&design](Document& document) {
    remove_from_frames(document, design.selection());
    write_frame(document, {.title = "Frame", .nodes = design.selection()});
  });
}

bool edit_frames(Design& design, const Selection& nodes, const QString& label,
                 const std::function<void(Frame&)>& change) {
  std::vector<Frame> frames = frames_of(design.document());
  std::erase_if(frames, [&nodes](const Frame& frame) {
    return std::ranges::none_of(nodes, [&frame](const std::string& id) { return frame.nodes.contains(id); });
  });
  design.edit(label, [&](Document& document) {
    for (Frame& frame : frames) {
      change(frame);
      write_frame(document, frame);
    }
  });
  return !frames.empty();
}

}  // namespace headrace::ui
