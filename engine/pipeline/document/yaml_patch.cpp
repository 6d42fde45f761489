#include "pipeline/document/yaml.h"

#include <algorithm>
#include <unordered_set>

namespace headrace {
namespace {

using Entry = Value::Entry;

class Patcher {
 public:
  Patcher(const std::string& text, bool json, bool expand_aliases)
      : text_(text),
        json_(json),
        expand_aliases_(expand_aliases),
        crlf_(text.find("\r\n") != std::string::npos) {}

  // False, with nothing done, when the map is better written afresh.
  bool patch_map(const Value& old, const Value& wanted) {
    if (!old.is_map() || !wanted.is_map() || old.source.alias || wanted.entries.empty()) return false;
    const std::vector<const Entry*> successors = match_entries(old, wanted);
    if (old.source.flow &&
        std::count(successors.begin(), successors.end(), nullptr) == std::ssize(successors))
      return false;

    const Entry* next = wanted.entries.data();
    const Entry* last_kept = nullptr;
    for (size_t index = 0; index < old.entries.size(); ++index) {
      const Entry& entry = old.entries[index];
      if (successors[index] == nullptr) {
        remove(old, index, last_kept);
        continue;
      }
      for (; next != successors[index]; ++next) {
        // After the entry before, so that a comment stays with the entry below it.
        if (last_kept != nullptr && !old.source.flow) {
          insert_after(old, *last_kept, *next);
        } else {
          insert_before(old, entry, *next);
        }
      }
      if (entry.key != next->key) replace(entry.key_source.begin, entry.key_source.end, key_text(next->key));
      patch_value(entry, next->value, old.source.flow);
      last_kept = &entry;
      ++next;
    }
    for (; next != wanted.entries.data() + wanted.entries.size(); ++next)
      insert_after(old, old.entries.back(), *next);
    return true;
  }

  std::string result() {
    std::stable_sort(edits_.begin(), edits_.end(),
                     [](const Edit& a, const Edit& b) { return a.begin < b.begin; });
    std::string patched;
    size_t copied = 0;
    for (const Edit& edit : edits_) {
      if (edit.begin > copied) patched.append(text_, copied, edit.begin - copied);
      for (const char letter : edit.text) {
        if (letter == '\n' && crlf_) patched += '\r';
        patched += letter;
      }
      copied = std::max(copied, edit.end);
    }
    patched.append(text_, copied);
    if (!patched.ends_with('\n')) patched += crlf_ ? "\r\n" : "\n";  // a block at the end needs it
    return patched;
  }

 private:
  struct Edit {
    size_t begin;
    size_t end;
    std::string text;
  };

  // The same, or a node that was edited as well: its first entry is its type.
  static bool looks_renamed(const Value& old, const Value& wanted) {
    return old == wanted || (!old.entries.empty() && !wanted.entries.empty() &&
                             old.entries.front().value == wanted.entries.front().value);
  }

  // For each old entry, the wanted one that it becomes, in order: under the same key, or renamed in place.
  static std::vector<const Entry*> match_entries(const Value& old, const Value& wanted) {
    std::unordered_set<std::string_view> old_keys;
    for (const Entry& entry : old.entries) old_keys.insert(entry.key);
    std::vector<const Entry*> successors;
    auto next = wanted.entries.begin();
    for (const Entry& entry : old.entries) {
      auto found =
          std::find_if(next, wanted.entries.end(), [&](const Entry& each) { return each.key == entry.key; });
      if (found == wanted.entries.end() && next != found && !old_keys.contains(next->key) &&
          looks_renamed(entry.value, next->value)) {
        found = next;
      }
      successors.push_back(found == wanted.entries.end() ? nullptr : &*found);
      if (found != wanted.entries.end()) next = found + 1;
    }
    return successors;
  }

  void patch_value(const Entry& old, const Value& wanted, bool in_flow) {
    const Value::Source& source = old.value.source;
    if (old.value == wanted && !expand_aliases_) return;
    if (old.value == wanted && !source.alias && !wanted.is_map()) return;
    const bool outgrows_its_line = !in_flow && source.flow && fits_on_a_line(old.value) && has_lines(wanted);
    if (!outgrows_its_line && patch_map(old.value, wanted)) return;

    const bool on_one_line = !source.block && source.begin < source.end &&
                             (source.flow || !(old.value.is_map() || old.value.is_list()) || source.alias);
    if (in_flow || (on_one_line && fits_on_a_line(wanted))) {
      return replace(source.begin, source.end, (source.begin == source.end ? " " : "") + inline_text(wanted));
    }
    // A comment after the old value moves up to the key's line, where it cannot fall inside a block of text.
    const size_t after_colon = text_.find(':', old.key_source.end) + 1;
    const size_t end = std::max(source.end, after_colon);
    std::string block = to_block_yaml(wanted, indent_of(old));
    std::string comment = text_.substr(end, line_end(end) - end);
    if (comment.find('#') == std::string::npos) {
      const std::string header = text_.substr(after_colon, line_end(after_colon) - after_colon);
      const size_t hash = on_one_line ? std::string::npos : header.find(" #");
      comment = hash == std::string::npos ? "" : header.substr(header.find_last_not_of(' ', hash) + 1);
    }
    block.insert(std::min(block.find('\n'), block.size()), comment);
    replace(after_colon, line_end(end), std::move(block));
  }

  static bool has_lines(const Value& map) {
    return std::any_of(map.entries.begin(), map.entries.end(),
                       [](const Entry& entry) { return !fits_on_a_line(entry.value); });
  }

  void remove(const Value& map, size_t index, const Entry* last_kept) {
    const Entry& entry = map.entries[index];
    if (!map.source.flow) {
      // From the line break before it, so that an entry appended after it still starts a line.
      const size_t line = line_begin(entry.key_source.begin);
      const size_t end = line_end(entry.value.source.end);
      return line == 0 ? replace(0, end + (crlf_ ? 2 : 1), "") : replace(line - (crlf_ ? 2 : 1), end, "");
    }
    if (last_kept == nullptr)
      return replace(entry.key_source.begin, map.entries[index + 1].key_source.begin, "");
    replace(map.entries[index - 1].value.source.end, entry.value.source.end, "");
  }

  void insert_before(const Value& map, const Entry& place, const Entry& added) {
    const size_t at = place.key_source.begin;
    replace(at, at, entry_text(map, added) + separator(map));
  }

  void insert_after(const Value& map, const Entry& place, const Entry& added) {
    const size_t end = place.value.source.end;
    const size_t at = map.source.flow ? end : line_end(end);
    replace(at, at, separator(map) + entry_text(map, added));
  }

  std::string entry_text(const Value& map, const Entry& entry) const {
    return key_text(entry.key) + ':' +
           (map.source.flow ? ' ' + inline_text(entry.value)
                            : to_block_yaml(entry.value, indent_of(map.entries.front())));
  }

  static std::string separator(const Value& map) {
    const Entry& first = map.entries.front();
    std::string new_line = '\n' + std::string(indent_of(first), ' ');
    if (!map.source.flow) return new_line;
    return first.key_source.position.line > map.source.position.line ? ',' + new_line : ", ";
  }

  static int indent_of(const Entry& entry) { return entry.key_source.position.column - 1; }
  std::string inline_text(const Value& value) const {
    return json_ ? to_json_line(value) : to_flow_yaml(value);
  }
  std::string key_text(const std::string& key) const {
    return json_ ? to_json_line({.kind = Value::Kind::Scalar, .text = key, .quoted = true})
                 : key_to_yaml(key);
  }
  size_t line_begin(size_t at) const { return text_.rfind('\n', at) + 1; }
  size_t line_end(size_t at) const { return std::min(text_.find_first_of("\r\n", at), text_.size()); }
  void replace(size_t begin, size_t end, std::string text) {
    edits_.push_back({begin, std::min(end, text_.size()), std::move(text)});
  }

  const std::string& text_;
  const bool json_;
  const bool expand_aliases_;
  const bool crlf_;
  std::vector<Edit> edits_;
};

}  // namespace

std::string patch_yaml(const std::string& text, const Value& parsed, const Value& wanted) {
  if (parsed == wanted) return text;
  // Editing an anchored value would also change its aliases, so a second try writes those out.
  for (const bool expand_aliases : {false, true}) {
    Patcher patcher(text, parsed.source.flow, expand_aliases);
    if (!patcher.patch_map(parsed, wanted)) break;
    try {
      if (std::string patched = patcher.result(); parse_yaml(patched) == wanted) return patched;
    } catch (const Error&) {
      continue;
    }
  }
  return to_yaml_document(wanted);  // the contents matter more than their layout
}

}  // namespace headrace
