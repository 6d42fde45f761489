#pragma once

#include "ui/document/design.h"

namespace headrace::ui {

// Nodes that are drawn as a group, or collapsed into one card. Like a free note it is kept in the file's
// `layout`, as `frame 1: {title: Decode, nodes: [read, resize], collapsed: true}`.
struct Frame {
  std::string key;
  std::string title;
  Selection nodes;
  bool collapsed = false;
};

// No node is in two frames, and no frame is empty.
std::vector<Frame> frames_of(const Document& document);
// A frame with no nodes is removed, and a frame with no key is added.
void write_frame(Document& document, const Frame& frame);
void remove_from_frames(Document& document, const Selection& nodes);
// Like rename_node(), but the node also stays in its frame.
void rename_with_frame(Document& document, const Catalogue& catalogue, const std::string& id,
                       const std::string& new_id);

// Each of these is one undo step.
void frame_selection(Design& design);
// Changes the frames that hold any of those nodes. False if there are none.
bool edit_frames(Design& design, const Selection& nodes, const QString& label,
                 const std::function<void(Frame&)>& change);

}  // namespace headrace::ui
