#include "ui/document/notes.h"

#include <cmath>

#include "pipeline/document/literal.h"

namespace headrace::ui {
namespace {

double coordinate(const Value* pair, size_t axis) {
  constexpr double kFarthest = 1e6;
  const double value = pair && pair->items.size() == 2 ? parse_number(pair->items[axis].text).value_or(0) : 0;
  return std::abs(value) < kFarthest ? value : 0;
}

}  // namespace

std::vector<FreeNote> free_notes(const Document& document) {
  std::vector<FreeNote> notes;
  const Value* layout = document.root().find("layout");
  if (!layout) return notes;
  for (const Value::Entry& entry : layout->entries) {
    const Value* text = entry.value.find("text");
    if (!text || document.node(entry.key)) continue;
    const Value* at = entry.value.find("at");
    notes.push_back({entry.key, {coordinate(at, 0), coordinate(at, 1)}, text->text});
  }
  return notes;
}

std::string unused_layout_key(const Document& document, const std::string& stem) {
  const Value* layout = document.root().find("layout");
  for (int number = 1;; ++number) {
    std::string key = stem + " " + std::to_string(number);
    if (!document.node(key) && !(layout && layout->find(key))) return key;
  }
}

Value& layout_entry(Document& document, const std::string& key) {
  Value* layout = document.root().find("layout");
  if (!layout) layout = &document.root().set("layout", Value::map());
  Value* entry = layout->find(key);
  return entry ? *entry : layout->set(key, Value::map());
}

void write_note(Document& document, const FreeNote& note) {
  if (note.text.empty()) return document.set_position(note.key, std::nullopt);
  const auto whole = [](double value) { return Value::scalar(std::to_string(std::llround(value))); };
  Value& entry = layout_entry(document, note.key);
  entry.set("at", Value::list({whole(note.place.x()), whole(note.place.y())}));
  entry.set("text", Value::scalar(note.text));
}

}  // namespace headrace::ui
