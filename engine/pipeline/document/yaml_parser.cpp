#include <yaml.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.h"
#include "pipeline/document/value.h"

namespace headrace {
namespace {

constexpr int kMaxDepth = 64;
// Counted with aliases expanded.
constexpr size_t kMaxValues = 2'000'000;
constexpr size_t kMaxScalarBytes = 2 * kMaxYamlBytes;

TextPosition position_of(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1};
}

[[noreturn]] void fail_at(TextPosition position, std::string message) {
  throw Error(Problem{.message = std::move(message), .in_file = position});
}

class Parser {
 public:
  explicit Parser(std::string_view text)
      : text_(text), cursor_byte_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()) + cursor_byte_,
                                 text.size() - cursor_byte_);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Value parse() {
    Value root;
    for (advance(); event_.type != YAML_STREAM_END_EVENT; advance()) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      Value document = read_value(0, false);
      if (document.is_null()) continue;
      if (!root.is_null())
        fail_at(document.source.position, "a second document starts here. A file holds one: remove the ---.");
      root = std::move(document);
    }
    return root;
  }

 private:
  struct Anchor {
    Value value;
    size_t values;
    size_t bytes;
    int height;
  };

  void advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail_with_syntax_error();
  }

  [[noreturn]] void fail_with_syntax_error() const {
    if (parser_.error == YAML_READER_ERROR) {
      const auto before = text_.substr(0, parser_.problem_offset);
      fail_at({static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1, 1},
              fmt::format("this is not plain UTF-8 text ({}). Save the file as UTF-8.", parser_.problem));
    }
    const TextPosition position = position_of(parser_.problem_mark);
    std::string_view line = text_;
    for (int number = 1; number < position.line; ++number) line.remove_prefix(line.find('\n') + 1);
    line = line.substr(0, line.find('\n'));

    std::string message =
        fmt::format("invalid YAML: {}", parser_.problem != nullptr ? parser_.problem : "out of memory");
    if (parser_.context != nullptr)
      message += fmt::format(", {} on line {}", parser_.context, parser_.context_mark.line + 1);
    message += '.';
    const size_t reference = line.find("${");
    if (reference != std::string_view::npos && parser_.flow_level > 0) {
      message += fmt::format(" Inside {{}} or [], a variable must be quoted: \"{}}}\".",
                             line.substr(reference, line.find('}', reference) - reference));
    } else if (line.find_first_not_of(' ') == line.find('\t') && !line.empty()) {
      message += " Indent with spaces, not tabs.";
    } else if (line.starts_with("```")) {
      message += " Remove the ``` lines, which are Markdown.";
    } else if (text_.substr(0, line.end() - text_.begin()).find("\xC2\xA0") != std::string_view::npos) {
      message +=
          " There is a no-break space on or before this line, as text pasted from a web page has. Make it a "
          "plain one.";
    } else if (line.find("lambda") != std::string_view::npos || line.find("def ") != std::string_view::npos) {
      message += " A function must be quoted, or written on its own lines under `fn: |`.";
    }
    fail_at(position, std::move(message));
  }

  // libyaml counts characters. Its marks come nearly in order, so a cursor keeps this linear.
  size_t byte_of(const yaml_mark_t& mark) {
    const auto continues = [&](size_t at) { return at < text_.size() && (text_[at] & 0xC0) == 0x80; };
    for (; cursor_character_ < mark.index && cursor_byte_ < text_.size(); ++cursor_character_) {
      do ++cursor_byte_;
      while (continues(cursor_byte_));
    }
    for (; cursor_character_ > mark.index; --cursor_character_) {
      do --cursor_byte_;
      while (continues(cursor_byte_));
    }
    return cursor_byte_;
  }

  void count(size_t values, size_t bytes, int depth) {
    values_ += values;
    bytes_ += bytes;
    deepest_ = std::max(deepest_, depth);
    const TextPosition here = position_of(event_.start_mark);
    if (depth > kMaxDepth)
      fail_at(here, fmt::format("this is nested too deeply: the limit is {} levels.", kMaxDepth));
    if (values_ > kMaxValues || bytes_ > kMaxScalarBytes) {
      fail_at(here, fmt::format(
                        "the file holds too much, with its aliases expanded: the limit is {} values and {}.",
                        format_count(kMaxValues), format_bytes(kMaxScalarBytes)));
    }
  }

  Value read_value(int depth, bool in_flow) {
    const Value::Source source{position_of(event_.start_mark), byte_of(event_.start_mark),
                               byte_of(event_.end_mark), in_flow};
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth, source);

    const yaml_char_t* anchor = event_.type == YAML_SCALAR_EVENT           ? event_.data.scalar.anchor
                                : event_.type == YAML_SEQUENCE_START_EVENT ? event_.data.sequence_start.anchor
                                                                           : event_.data.mapping_start.anchor;
    const std::string name = anchor != nullptr ? reinterpret_cast<const char*>(anchor) : "";
    const size_t values_before = values_;
    const size_t bytes_before = bytes_;
    const int deepest_before = std::exchange(deepest_, depth);
    count(1, 0, depth);

    Value value{.source = source};
    if (event_.type == YAML_SCALAR_EVENT) {
      read_scalar(value);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      read_list(value, depth);
    } else {
      read_map(value, depth);
    }
    if (!name.empty()) {
      Anchor stored{{}, values_ - values_before, bytes_ - bytes_before, deepest_ - depth};
      count(stored.values, stored.bytes, depth);  // the copy takes memory too
      stored.value = value;
      anchors_[name] = std::move(stored);
    }
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Value read_alias(int depth, const Value::Source& source) {
    const std::string name = reinterpret_cast<const char*>(event_.data.alias.anchor);
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end())
      fail_at(source.position,
              fmt::format("*{0} comes before any &{0}. Text that starts with * must be quoted.", name));
    count(anchor->second.values, anchor->second.bytes, depth + anchor->second.height);
    Value value = anchor->second.value;
    value.source = source;
    value.source.alias = true;
    return value;
  }

  void read_scalar(Value& value) {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    count(0, text.size(), 0);
    value.quoted = scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   (scalar.tag != nullptr &&
                    std::string_view(reinterpret_cast<const char*>(scalar.tag)) == YAML_STR_TAG);
    if (!value.quoted && (text.empty() || text == "~" || lower_ascii(text) == "null")) return;
    value.kind = Value::Kind::Scalar;
    value.text = text;
    value.source.block =
        scalar.style == YAML_LITERAL_SCALAR_STYLE || scalar.style == YAML_FOLDED_SCALAR_STYLE;
    // A block takes in the blank lines after it, which belong to what follows.
    if (value.source.block) value.source.end = text_.find_last_not_of(" \r\n", value.source.end - 1) + 1;
  }

  void read_list(Value& list, int depth) {
    list.kind = Value::Kind::List;
    list.source.flow = event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    for (advance(); event_.type != YAML_SEQUENCE_END_EVENT; advance()) {
      list.items.push_back(read_value(depth + 1, list.source.flow));
    }
    list.items.shrink_to_fit();  // a vocabulary may be long
    list.source.end = list.source.flow ? byte_of(event_.end_mark) : list.items.back().source.end;
  }

  void read_map(Value& map, int depth) {
    map.kind = Value::Kind::Map;
    map.source.flow = event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    std::unordered_map<std::string, int> lines;
    for (advance(); event_.type != YAML_MAPPING_END_EVENT; advance()) {
      if (event_.type != YAML_SCALAR_EVENT)
        fail_at(position_of(event_.start_mark), "a key must be plain text.");
      std::string key(reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length);
      const Value::Source key_source = read_value(depth + 1, map.source.flow).source;
      if (const auto [earlier, fresh] = lines.emplace(key, key_source.position.line); !fresh) {
        fail_at(key_source.position,
                fmt::format("duplicate key {}: it is also on line {}. Remove or rename one.", key,
                            earlier->second));
      }
      advance();
      map.entries.push_back({std::move(key), read_value(depth + 1, map.source.flow), key_source});
    }
    map.source.end = map.source.flow ? byte_of(event_.end_mark) : map.entries.back().value.source.end;
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::unordered_map<std::string, Anchor> anchors_;
  size_t cursor_byte_;
  size_t cursor_character_ = 0;
  size_t values_ = 0;
  size_t bytes_ = 0;
  int deepest_ = 0;
};

}  // namespace

Value parse_yaml(std::string_view text) {
  if (text.size() > kMaxYamlBytes)
    fail("the file is too large: the limit is {}.", format_bytes(kMaxYamlBytes));
  return text.empty() ? Value() : Parser(text).parse();
}

}  // namespace headrace
