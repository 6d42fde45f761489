#include "formats/text/json_line.h"

#include <simdjson.h>

#include <algorithm>

#include "formats/text/numbers.h"
#include "formats/text/text_file.h"

namespace headrace {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = JsonValue::Kind;

constexpr size_t kMaxNesting = 64;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr bool is_space(char letter) { return letter == ' ' || letter == '\t' || is_line_end(letter); }

Kind kind_of_word(std::string_view word) {
  if (PlainNumber number; number.scan(word.data(), '.', '.') && number.end == word.data() + word.size())
    return number.is_code(word.data()) ? Kind::Invalid : number.places == 0 ? Kind::Integer : Kind::Float;
  if (word == "null") return Kind::Null;
  if (word == "true" || word == "false") return Kind::Bool;
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return Kind::Float;
  const std::string_view size = word.substr(word.starts_with('-') ? 1 : 0);
  if (size.empty() || !is_digit(size.front()) || !is_digit(size.back())) return Kind::Invalid;
  switch (classify_number(word, NumberStyle::Point)) {
    case NumberKind::Integer:
      return Kind::Integer;
    case NumberKind::Decimal:
      return Kind::Float;
    case NumberKind::Code:
      return size.front() == '0' ? Kind::Invalid : Kind::HugeInteger;
    default:
      return Kind::Invalid;
  }
}

std::string describe_invalid(std::string_view line, simdjson::error_code error) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const auto with = [&](std::string_view why) { return fmt::format("{} {}", excerpt(line), why); };
  if (error == simdjson::UTF8_ERROR) return with(fmt::format("is not UTF-8. {}", kEncodingRemedy));
  if (error == simdjson::DEPTH_ERROR)
    return with(fmt::format("is nested too deeply: the limit is {} levels.", kMaxNesting));
  if (line.starts_with('['))
    return with("starts a list, but each record must be an object, such as {\"x\": [1]}.");
  if (line.starts_with("//") || line.starts_with('#'))
    return with("is a comment, which JSON does not have. Remove it.");
  if (!line.starts_with('{')) return with("is not a JSON object, such as {\"x\": 1}. Remove it.");
  if (line.ends_with("},")) return with("has a comma after its object. JSON Lines has none.");
  if (!line.ends_with('}'))
    return with("stops short. Each object must be whole on one line, as `jq -c .` writes it.");
  if (line.ends_with(",}") || line.ends_with(", }"))
    return with("has a comma before its closing brace, which JSON does not allow.");
  if (line.starts_with("{'"))
    return with("has single quotes, as Python prints a dict. Write it with json.dumps.");
  if (error == simdjson::NUMBER_ERROR) return with("has a number that is malformed.");
  if (error == simdjson::STRING_ERROR)
    return with("has a bad escape in a string, or half of a surrogate pair.");
  if (error == simdjson::UNESCAPED_CHARS)
    return with("has a tab or other control character in a string, where it must be escaped.");
  return with(
      "is not valid JSON: look for a stray or missing comma, quote or bracket, or True or None for true or "
      "null.");
}

}  // namespace

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

void JsonLayout::add(const JsonValue& value, int depth) {
  const auto add_leaf = [this](Kind kind, int at) {
    has_leaves_ = true;
    has_objects |= kind == Kind::Object;
    has_text |= kind == Kind::Text;
    has_others |= kind != Kind::Null && kind < Kind::Text;
    is_regular &= at == shape.rank() && !(has_objects && (has_text || has_others));
  };
  if (value.kind != Kind::List) return add_leaf(value.kind, depth);
  if (depth == shape.rank() && !has_leaves_ && depth < kMaxElementRank) shape.push_back(value.size);
  is_regular = is_regular && depth < shape.rank() && shape[depth] == value.size;
  if (!is_regular) return;
  Kind previous = Kind::List;
  value.for_each_child([&](const JsonValue& item) {
    if (item.kind == Kind::List) return add(item, depth + 1);
    if (std::exchange(previous, item.kind) != item.kind) add_leaf(item.kind, depth + 1);
  });
}

class JsonLineParser::Walk {
 public:
  Walk(Wants wants, bool unescapes) : wants_(std::move(wants)), unescapes_(unescapes) {}

  const JsonValue& parse(std::string_view text) {
    // Concatenated files may each have a byte-order mark.
    if (text.starts_with(kByteOrderMark) && text.size() > kByteOrderMark.size())
      text.remove_prefix(kByteOrderMark.size());
    record = text;
    values_.assign(1, {.kind = Kind::Object});
    ondemand::document document;
    check(parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document));
    size_t last = 0;
    add_members(take(document.get_object()), 1, last);
    if (document.current_location().error() == simdjson::SUCCESS) check(simdjson::TRAILING_CONTENT);
    values_.front().inside = values_.size() - 1;
    return values_.front();
  }

  std::string_view record;

 private:
  [[noreturn, gnu::noinline]] void refuse(simdjson::error_code error) const {
    throw Error(describe_invalid(record, error));
  }
  void check(simdjson::error_code error) const {
    if (error != simdjson::SUCCESS) refuse(error);
  }
  template <typename T>
  T take(simdjson::simdjson_result<T>&& result) const {
    check(result.error());
    return std::move(result).value_unsafe();
  }

  [[gnu::always_inline]] std::string_view token_of(ondemand::value& value) const {
    std::string_view token = value.raw_json_token();
    while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
    if (token.empty() || token[0] == ',' || token[0] == ':' || token[0] == ']' || token[0] == '}')
      check(simdjson::TAPE_ERROR);
    return token;
  }

  // Returns how many there are, and sets `last` to the last one's index.
  uint32_t add_members(ondemand::object object, size_t depth, size_t& last) {
    uint32_t count = 0;
    for (auto each : object) {
      ondemand::field member = take(std::move(each));
      const std::string_view key = take(member.unescaped_key());
      const std::string_view token = token_of(member.value());
      if (depth == 1 && !wants_(key)) continue;
      last = values_.size();
      add(member.value(), token, key, depth);
      ++count;
    }
    return count;
  }

  [[gnu::always_inline]] void add(ondemand::value& value, std::string_view token, std::string_view key,
                                  size_t depth) {
    JsonValue& added = values_.emplace_back();
    added.key = key;
    added.raw = {token.data(), token.size()};
    added.text = {token.data(), token.size()};
    if (token[0] == '[' || token[0] == '{') return fill_container(value, depth + 1);
    if (token[0] != '"') {
      added.kind = kind_of_word(token);
      return;
    }
    added.kind = Kind::Text;
    added.text = token.substr(1, token.size() - 2);
    if (unescapes_ && token.find('\\') != std::string_view::npos &&
        value.get_string().get(added.text) != simdjson::SUCCESS)
      added.kind = Kind::Invalid;
  }

  void fill_container(ondemand::value& value, size_t depth) {
    if (depth > kMaxNesting) check(simdjson::DEPTH_ERROR);
    const size_t index = values_.size() - 1;
    const char* start = values_[index].raw.data();
    uint32_t size = 0;
    size_t last = 0;
    if (*start == '{') {
      size = add_members(take(value.get_object()), depth, last);
    } else {
      for (auto each : take(value.get_array())) {
        ondemand::value item = take(std::move(each));
        last = values_.size();
        add(item, token_of(item), {}, depth);
        ++size;
      }
    }
    JsonValue& container = values_[index];
    container.kind = *start == '{' ? Kind::Object : Kind::List;
    container.size = size;
    container.inside = values_.size() - 1 - index;
    // Its closing bracket is the first thing after its last child.
    const char* end = start + 1;
    if (size > 0) end = values_[last].raw.data() + values_[last].raw.size();
    while (is_space(*end)) ++end;
    container.text = container.raw = {start, end + 1};
  }

  Wants wants_;
  bool unescapes_;
  ondemand::parser parser_;
  std::vector<JsonValue> values_;
};

JsonLineParser::JsonLineParser(Wants wants, bool unescapes)
    : walk_(std::make_unique<Walk>(std::move(wants), unescapes)) {}
JsonLineParser::~JsonLineParser() = default;

const JsonValue& JsonLineParser::parse(std::string_view record) { return walk_->parse(record); }

std::string JsonLineParser::why_invalid(const JsonValue& value) const {
  const char first = value.raw.front();
  return describe_invalid(walk_->record, first == '"'                      ? simdjson::STRING_ERROR
                                         : first == '-' || is_digit(first) ? simdjson::NUMBER_ERROR
                                                                           : simdjson::TAPE_ERROR);
}

}  // namespace headrace
