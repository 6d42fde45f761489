#pragma once

#include <QColor>
#include <QObject>
#include <optional>
#include <set>

#include "pipeline/check.h"
#include "ui/document/placement.h"

class QUndoStack;

namespace headrace::ui {

using Selection = std::set<std::string>;

inline constexpr size_t kMaxDrawnNodes = 2000;
// Throws Error past kMaxDrawnNodes.
void require_drawable(size_t nodes);

// The document that a window edits, with its history and what all the views share: the selection, and each
// node's place and colour.
class Design : public QObject {
  Q_OBJECT

 public:
  using Change = std::function<void(Document&)>;

  explicit Design(const Catalogue& catalogue);

  const Document& document() const { return document_; }
  const Catalogue& catalogue() const { return catalogue_; }
  const NodeDescriptor* descriptor_of(std::string_view id) const;  // null for an unknown type
  QUndoStack& history() { return *history_; }

  // Starts afresh. `title` names a document that has no file. Throws Error if it is too large to draw.
  void reset(Document document, const QString& title = {});
  QString title() const;
  bool modified() const { return saved_text_ != text_; }
  void mark_unsaved();
  // Throws Error, and then changes nothing.
  void save_to(const std::filesystem::path& path);

  // One undo step, unless it changes nothing. Edits in a row with the same `typing_key` share a step.
  void edit(const QString& label, const Change& change, const std::string& typing_key = {});
  // Like edit(), but it first stores every node's position, so that the file reopens as it looks now.
  void edit_layout(const QString& label, const Change& change);
  // Adds a follow-up change to the last undo step. It does nothing after an undo.
  void amend(const Change& change);
  void rename(const std::string& id, const std::string& new_id);  // throws Error
  // Makes editors commit their pending text, and stops merging keystrokes into the current undo step.
  void finish_typing();

  // Whether the user has let this document reach the network. Another document has to ask again.
  bool network_allowed() const { return network_allowed_; }
  void allow_network();
  // Whether the user has let this document run its Python nodes.
  bool python_allowed() const { return python_allowed_; }
  void allow_python();
  // The options with those two permissions filled in. Every check, preview and run starts from them.
  CheckOptions check_options() const;

  // Whether the node has been added since the document was opened.
  bool is_fresh(const std::string& id) const { return document_.node(id) && !opened_with_.contains(id); }
  // Whether the problem is only a value or a wire that a fresh node has not been given yet.
  bool is_missing_value(const Problem& problem) const;

  const Selection& selection() const { return selection_; }
  void select(Selection selection);
  std::string selected_node() const;  // empty unless there is exactly one

  QPointF position_of(const std::string& id) const;
  QColor colour_of(const std::string& id) const;
  // True during a save. Saving in another folder rewrites paths, but they still name the same data.
  bool being_saved() const { return being_saved_; }

 signals:
  void replaced();  // by another document; `changed` follows
  void changed();
  void meaning_changed();  // something other than the layout has changed
  void file_state_changed();
  void selection_changed();
  void renamed(const std::string& id, const std::string& new_id);  // before `changed`
  void typing_finished();

 private:
  class Step;

  void adopt(Document document, Selection selection);
  void place_new_nodes();
  void colour_new_nodes();

  const Catalogue& catalogue_;
  Document document_;
  std::string text_;
  std::optional<std::string> saved_text_;
  QString title_;
  bool network_allowed_ = false;
  bool being_saved_ = false;
  bool python_allowed_ = false;
  QUndoStack* history_;
  int typing_session_ = 0;
  Selection selection_;
  Selection opened_with_;
  Placement unwritten_places_;  // for nodes that the file's layout leaves out
  std::map<std::string, std::pair<NodeFamily, int>> shades_;
};

}  // namespace headrace::ui
