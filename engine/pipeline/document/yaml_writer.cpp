#include "pipeline/document/yaml.h"

#include <algorithm>

#include "core/json_writer.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

constexpr size_t kLongestLine = 90;

// The parser is the judge of what needs quotes.
bool reads_back(const std::string& yaml, const Value& expected) {
  try {
    return parse_yaml(yaml) == expected;
  } catch (const Error&) {
    return false;
  }
}

std::string in_quotes(const std::string& text) { return escape_for_yaml(json_string(text)); }

// A name or a whole number, which is most of a large file, and too plain to be worth asking about.
bool is_one_word(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto is_wordy = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
  return !text.empty() && text != "null" && std::all_of(text.begin(), text.end(), is_wordy);
}

std::string flow_scalar(const Value& scalar) {
  if (!scalar.quoted && is_one_word(scalar.text)) return scalar.text;
  const bool plain = scalar.text.find('\n') == std::string::npos &&
                     reads_back(fmt::format("- {0}\n- [{0}, {0}]", scalar.text),
                                Value::list({scalar, Value::list({scalar, scalar})}));
  return plain ? scalar.text : in_quotes(scalar.text);
}

std::string json_scalar(const Value& scalar) {
  return std::holds_alternative<std::string_view>(literal_of(scalar)) ? in_quotes(scalar.text) : scalar.text;
}

template <typename ScalarWriter, typename KeyWriter>
std::string one_line(const Value& value, ScalarWriter write_scalar, KeyWriter write_key) {
  if (value.is_null()) return "null";
  if (value.is_scalar()) return write_scalar(value);
  std::string text;
  for (const Value& item : value.items)
    text += (text.empty() ? "" : ", ") + one_line(item, write_scalar, write_key);
  for (const Value::Entry& entry : value.entries) {
    text += (text.empty() ? "" : ", ") + write_key(entry.key) + ": " +
            one_line(entry.value, write_scalar, write_key);
  }
  return value.is_list() ? '[' + text + ']' : '{' + text + '}';
}

bool is_multi_line(const Value& value) { return value.text.find('\n') != std::string::npos; }

std::string literal_block(const std::string& text, int indent) {
  std::string block = text.ends_with('\n') ? " |" : " |-";
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    block += '\n' + (end > begin ? std::string(indent + 2, ' ') : "") + text.substr(begin, end - begin);
    begin = end + 1;
  }
  return block;
}

std::string block_entries(const Value& map, int indent) {
  std::string text;
  for (const Value::Entry& entry : map.entries) {
    text +=
        '\n' + std::string(indent, ' ') + key_to_yaml(entry.key) + ':' + to_block_yaml(entry.value, indent);
  }
  return text;
}

}  // namespace

std::string to_flow_yaml(const Value& value) { return one_line(value, flow_scalar, key_to_yaml); }
std::string to_json_line(const Value& value) { return one_line(value, json_scalar, in_quotes); }
std::string key_to_yaml(const std::string& key) { return flow_scalar(Value::scalar(key)); }

bool fits_on_a_line(const Value& value) {
  // A long list of paths has one on each line, which reads and merges well.
  const auto is_long_text = [](const Value& item) {
    return item.text.size() > 12 && item.text.find_first_of("/ ") != std::string::npos;
  };
  if (value.items.size() > 3 && std::ranges::all_of(value.items, is_long_text)) return false;
  if (!value.is_map()) return !is_multi_line(value);
  return std::none_of(value.entries.begin(), value.entries.end(),
                      [](const Value::Entry& entry) {
                        return entry.value.is_map() || !fits_on_a_line(entry.value);
                      }) &&
         to_flow_yaml(value).size() <= kLongestLine;
}

std::string to_block_yaml(const Value& value, int indent) {
  if (!fits_on_a_line(value)) {
    if (value.is_map()) return block_entries(value, indent + 2);
    std::string items;
    for (const Value& item : value.items)
      items += '\n' + std::string(indent + 2, ' ') + "- " + to_flow_yaml(item);
    if (!items.empty()) return items;
    if (reads_back('-' + literal_block(value.text, 0) + '\n', Value::list({value})))
      return literal_block(value.text, indent);
  }
  return ' ' + to_flow_yaml(value);
}

std::string to_yaml_document(const Value& root) {
  return root.entries.empty() ? "{}\n" : block_entries(root, 0).substr(1) + '\n';
}

}  // namespace headrace
