#pragma once

#include <QPointF>

#include "pipeline/document/document.h"

namespace headrace::ui {

// A note that belongs to no node. It is kept in the file's `layout`, which never affects a result, as `note
// 1: {at: [0, 0], text: ...}`.
struct FreeNote {
  std::string key;
  QPointF place;
  std::string text;
};

std::vector<FreeNote> free_notes(const Document& document);
// "note 1", or the next such key that nothing in the layout and no node has.
std::string unused_layout_key(const Document& document, const std::string& stem);
// Adds the entry if the layout lacks it.
Value& layout_entry(Document& document, const std::string& key);
// A note with no text is removed.
void write_note(Document& document, const FreeNote& note);

}  // namespace headrace::ui
