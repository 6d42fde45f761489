#include "pipeline/document/value.h"

#include <algorithm>

#include "pipeline/document/literal.h"

namespace headrace {

Value Value::scalar(std::string text) { return {.kind = Kind::Scalar, .text = std::move(text)}; }
Value Value::list() { return {.kind = Kind::List}; }
Value Value::list(std::vector<Value> items) { return {.kind = Kind::List, .items = std::move(items)}; }
Value Value::map() { return {.kind = Kind::Map}; }

const Value::Entry* Value::entry(std::string_view key) const {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const Entry& each) { return each.key == key; });
  return found == entries.end() ? nullptr : &*found;
}

const Value* Value::find(std::string_view key) const {
  const Entry* found = entry(key);
  return found == nullptr ? nullptr : &found->value;
}

Value* Value::find(std::string_view key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

Value& Value::set(std::string_view key, Value value) {
  if (!is_map()) *this = map();
  if (Value* existing = find(key)) return *existing = std::move(value);
  return entries.emplace_back(Entry{.key = std::string(key), .value = std::move(value)}).value;
}

void Value::erase(std::string_view key) {
  std::erase_if(entries, [name = std::string(key)](const Entry& each) { return each.key == name; });
}

std::vector<std::string> Value::keys() const {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& each : entries) names.push_back(each.key);
  return names;
}

bool Value::operator==(const Value& other) const {
  if (kind != other.kind || text != other.text) return false;
  if (is_scalar()) return quoted == other.quoted || literal_of(*this).index() == literal_of(other).index();
  return items == other.items &&
         std::equal(entries.begin(), entries.end(), other.entries.begin(), other.entries.end(),
                    [](const Entry& a, const Entry& b) { return a.key == b.key && a.value == b.value; });
}

}  // namespace headrace
