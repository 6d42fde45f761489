#include "formats/text/json_line.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <optional>

#include "formats/text/numbers.h"
#include "formats/text/text_file.h"
#include "kernels/text/scanning.h"

namespace headrace {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = JsonValue::Kind;

constexpr size_t kMaxNesting = 64;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr bool is_space(char letter) { return letter == ' ' || letter == '\t' || is_line_end(letter); }

constexpr auto kEndsWord = [] {
  std::array<bool, 256> ends{};
  for (const char letter : std::string_view(" \t\r\n,:[]{}\"")) ends[static_cast<uint8_t>(letter)] = true;
  return ends;
}();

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

std::optional<std::string_view> unescape_json(const char* quote, char* out) {
  static const ondemand::parser unescaper = [] {
    ondemand::parser parser;
    if (parser.allocate(0) != simdjson::SUCCESS) throw std::bad_alloc();
    return parser;
  }();
  std::string_view text;
  auto* end = reinterpret_cast<uint8_t*>(out);
  const ondemand::raw_json_string raw(reinterpret_cast<const uint8_t*>(quote + 1));
  if (unescaper.unescape(raw, end).get(text) != simdjson::SUCCESS) return std::nullopt;
  return text;
}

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

// simdjson's own walk indexes every byte of a record first, which takes longer than all the rest where
// strings are long. So this finds the structure, and leaves escapes and UTF-8 to simdjson.
class JsonLineParser::Walk {
 public:
  Walk(std::string_view block, Wants wants, bool unescapes)
      : wants_(std::move(wants)), unescapes_(unescapes), all_utf8_(is_utf8(block)) {}

  const JsonValue& parse(std::string_view text) {
    // Concatenated files may each have a byte-order mark.
    if (text.size() > kByteOrderMark.size() && text[0] == kByteOrderMark[0] &&
        text.starts_with(kByteOrderMark))
      text.remove_prefix(kByteOrderMark.size());
    record = text;
    at_ = text.data();
    end_ = at_ + text.size();
    unescaped_end_ = nullptr;
    values_.assign(1, {.kind = Kind::Object});
    if (next_letter() != '{') refuse(simdjson::TAPE_ERROR);
    add_members(1);
    if (next_letter() != '\0' || at_ < end_) refuse(simdjson::TRAILING_CONTENT);
    if (!all_utf8_ && !is_utf8(text)) refuse(simdjson::UTF8_ERROR);
    values_.front().inside = values_.size() - 1;
    return values_.front();
  }

  std::string_view record;

 private:
  [[noreturn, gnu::noinline]] void refuse(simdjson::error_code error) const {
    throw Error(describe_invalid(record, is_utf8(record) ? error : simdjson::UTF8_ERROR));
  }

  // Passes over white space. At the record's end it gives 0.
  [[gnu::always_inline]] char next_letter() {
    while (at_ < end_ && is_space(*at_)) ++at_;
    return at_ < end_ ? *at_ : '\0';
  }

  // After an item: passes over a comma and returns true, or over the closing bracket.
  [[gnu::always_inline]] bool goes_on(char closing) {
    const char letter = next_letter();
    if (letter != ',' && letter != closing) refuse(simdjson::TAPE_ERROR);
    ++at_;
    return letter == ',';
  }

  // Passes over an opening bracket, and the closing one if it comes next.
  bool is_empty(char closing) {
    ++at_;
    if (next_letter() != closing) return false;
    ++at_;
    return true;
  }

  // Passes over a string, and returns whether it has escapes.
  [[gnu::always_inline]] bool pass_string() {
    const scan::StringEnd end = scan::end_of_short_json_string({at_ + 1, end_});
    if (end.at >= end_) refuse(simdjson::UNCLOSED_STRING);
    if (*end.at != '"') refuse(simdjson::UNESCAPED_CHARS);
    at_ = end.at + 1;
    return end.has_escapes;
  }

  // The string's text, or nothing if it has a bad escape.
  std::optional<std::string_view> unescaped(const char* quote) {
    if (unescaped_end_ == nullptr) {
      unescaped_.resize(std::max(unescaped_.size(), record.size() + simdjson::SIMDJSON_PADDING));
      unescaped_end_ = unescaped_.data();
    }
    const std::optional<std::string_view> text = unescape_json(quote, unescaped_end_);
    if (text) unescaped_end_ += text->size();
    return text;
  }

  [[gnu::always_inline]] void pass_word() {
    const char* start = at_;
    while (at_ < end_ && !kEndsWord[static_cast<uint8_t>(*at_)]) ++at_;
    if (at_ == start) refuse(simdjson::TAPE_ERROR);
  }

  // Only strings and brackets matter within a value that is not wanted.
  void pass_value() {
    const char first = next_letter();
    if (first != '"' && first != '[' && first != '{') return pass_word();
    int64_t depth = 0;
    do {
      if (at_ >= end_) refuse(simdjson::TAPE_ERROR);
      if (*at_ == '"') {
        pass_string();
        continue;
      }
      const char bracket = static_cast<char>(*at_++ | ('{' - '['));
      depth += bracket == '{' ? 1 : bracket == '}' ? -1 : 0;
    } while (depth > 0);
  }

  // Returns how many there are.
  uint32_t add_members(size_t depth) {
    uint32_t count = 0;
    for (bool more = !is_empty('}'); more; more = goes_on('}')) {
      if (next_letter() != '"') refuse(simdjson::TAPE_ERROR);
      const char* quote = at_;
      const std::optional<std::string_view> key =
          pass_string() ? unescaped(quote) : std::string_view(quote + 1, at_ - 1);
      if (!key) refuse(simdjson::STRING_ERROR);
      if (next_letter() != ':') refuse(simdjson::TAPE_ERROR);
      ++at_;
      if (depth == 1 && !wants_(*key)) {
        pass_value();
      } else {
        add(*key, depth);
        ++count;
      }
    }
    return count;
  }

  [[gnu::always_inline]] void add(std::string_view key, size_t depth) {
    const char first = next_letter();
    const char* start = at_;
    JsonValue& added = values_.emplace_back();
    added.key = key;
    if (first == '[' || first == '{') return fill_container(depth + 1);
    if (first != '"') {
      pass_word();
      added.text = added.raw = {start, at_};
      added.kind = kind_of_word(added.raw);
      return;
    }
    const bool has_escapes = pass_string();
    const std::optional<std::string_view> text =
        has_escapes && unescapes_ ? unescaped(start) : std::string_view(start + 1, at_ - 1);
    added.raw = {start, at_};
    added.text = text.value_or(added.raw);
    added.kind = text ? Kind::Text : Kind::Invalid;
  }

  void fill_container(size_t depth) {
    if (depth > kMaxNesting) refuse(simdjson::DEPTH_ERROR);
    const size_t index = values_.size() - 1;
    const char* start = at_;
    uint32_t size = 0;
    if (*start == '{') {
      size = add_members(depth);
    } else {
      for (bool more = !is_empty(']'); more; more = goes_on(']'), ++size) add({}, depth);
    }
    JsonValue& container = values_[index];
    container.kind = *start == '{' ? Kind::Object : Kind::List;
    container.size = size;
    container.inside = values_.size() - 1 - index;
    container.text = container.raw = {start, at_};
  }

  Wants wants_;
  bool unescapes_;
  bool all_utf8_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::vector<JsonValue> values_;
  std::vector<char> unescaped_;
  char* unescaped_end_ = nullptr;  // null until the record needs it
};

JsonLineParser::JsonLineParser(std::string_view block, Wants wants, bool unescapes)
    : walk_(std::make_unique<Walk>(block, std::move(wants), unescapes)) {}
JsonLineParser::~JsonLineParser() = default;

const JsonValue& JsonLineParser::parse(std::string_view record) { return walk_->parse(record); }

std::string JsonLineParser::why_invalid(const JsonValue& value) const {
  const char first = value.raw.front();
  return describe_invalid(walk_->record, first == '"'                      ? simdjson::STRING_ERROR
                                         : first == '-' || is_digit(first) ? simdjson::NUMBER_ERROR
                                                                           : simdjson::TAPE_ERROR);
}

}  // namespace headrace
