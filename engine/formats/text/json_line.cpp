#include "formats/text/json_line.h"

#include <simdjson.h>

#include <limits>

#include "formats/text/text_file.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;
using simdjson::dom::element;
using simdjson::dom::element_type;

constexpr size_t kMaxNesting = 64;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// JSON has no NaN, so it is handed to the parser as a string that starts with this.
constexpr std::string_view kEscapedMark = R"(\u0000\u0001)";
constexpr std::string_view kMark = "\0\1"sv;

std::string with_non_finite_quoted(std::string_view line) {
  std::string result;
  bool in_string = false;
  while (!line.empty()) {
    size_t size = in_string && line.front() == '\\' ? 2 : 1;
    if (line.front() == '"') in_string = !in_string;
    std::string_view word;
    for (const std::string_view each : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && line.starts_with(each)) word = each;
    }
    if (word.empty()) {
      result += line.substr(0, size);
    } else {
      result += fmt::format("\"{}{}\"", kEscapedMark, word);
      size = word.size();
    }
    line.remove_prefix(std::min(size, line.size()));
  }
  return result;
}

std::string why_invalid(std::string_view line, simdjson::error_code error) {
  line.remove_prefix(line.find_first_not_of(" \t\r"));
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const auto with = [&](std::string_view why) { return fmt::format("{} {}", excerpt(line), why); };
  if (error == simdjson::UTF8_ERROR) return with(fmt::format("is not UTF-8. {}", kEncodingRemedy));
  if (error == simdjson::DEPTH_ERROR)
    return with(fmt::format("is nested too deeply: the limit is {} levels.", kMaxNesting));
  if (line.starts_with('['))
    return with("starts a list, but each line must be an object. Convert one JSON array with `jq -c '.[]'`.");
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
  if (error == simdjson::NUMBER_ERROR)
    return with("has a number that is malformed, or too large for 64 bits.");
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

std::string JsonValue::spelling() const {
  switch (kind) {
    case Kind::Null:
      return "null";
    case Kind::Bool:
      return integer != 0 ? "true" : "false";
    case Kind::Integer:
      return std::to_string(integer);
    case Kind::HugeInteger:
      return std::to_string(static_cast<uint64_t>(integer));
    case Kind::Float:
      return fmt::format("{}", number);
    case Kind::Text:
      break;
  }
  return std::string(text);
}

class JsonLineParser::Walk {
 public:
  Walk() {
    if (parser_.allocate(kSampleBytes / 16, kMaxNesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  void parse(std::string_view line, JsonVisitor& visitor) {
    // Concatenated files may each have a byte-order mark.
    if (line.starts_with(kByteOrderMark) && !is_blank(line.substr(kByteOrderMark.size())))
      line.remove_prefix(kByteOrderMark.size());
    element record;
    simdjson::error_code error = parser_.parse(line.data(), line.size(), false).get(record);
    has_marks_ =
        error != simdjson::SUCCESS && (line.find("NaN") != line.npos || line.find("Infinity") != line.npos);
    if (has_marks_) error = parser_.parse(with_non_finite_quoted(line)).get(record);
    if (error != simdjson::SUCCESS || !record.is_object()) throw Error(why_invalid(line, error));
    visitor_ = &visitor;
    const simdjson::dom::object members = record.get_object().value_unsafe();
    for (const auto [key, value] : members) {
      if (!visitor.wants(key)) continue;
      name_ = key;
      visit(value, {});
    }
  }

 private:
  void visit(element value, const Shape& lists) {
    if (value.is_array()) return visit_list(value.get_array().value_unsafe(), lists);
    if (!value.is_object()) {
      const JsonValue one = scalar(value);
      return visitor_->values(name_, lists, {&one, 1});
    }
    const size_t parent = name_.size();
    const simdjson::dom::object members = value.get_object().value_unsafe();
    for (const auto [key, member] : members) {
      (name_ += '_') += key;
      visit(member, lists);
      name_.resize(parent);
    }
  }

  void visit_list(simdjson::dom::array list, Shape lists) {
    if (lists.rank() == kMaxElementRank)
      fail("{} has too many lists within lists: the limit is {}.", name_, kMaxElementRank);
    items_.clear();
    int64_t length = 0;
    for (const element item : list) {
      ++length;
      if (!item.is_array() && !item.is_object()) items_.push_back(scalar(item));
    }
    lists.push_back(length);
    if (std::ssize(items_) == length) return visitor_->values(name_, lists, items_);
    if (!items_.empty())
      fail("{} mixes single values with lists or objects, so it is not a tensor. Leave it out with columns.",
           name_);
    for (const element item : list) visit(item, lists);
  }

  JsonValue scalar(element value) const {
    using Kind = JsonValue::Kind;
    switch (value.type()) {
      case element_type::BOOL:
        return {Kind::Bool, value.get_bool().value_unsafe() ? 1 : 0};
      case element_type::INT64:
        return {Kind::Integer, value.get_int64().value_unsafe()};
      case element_type::UINT64:
        return {Kind::HugeInteger, static_cast<int64_t>(value.get_uint64().value_unsafe())};
      case element_type::DOUBLE:
        return {.kind = Kind::Float, .number = value.get_double().value_unsafe()};
      case element_type::STRING:
        break;
      default:
        return {};
    }
    const std::string_view text = value.get_string().value_unsafe();
    if (!has_marks_ || !text.starts_with(kMark)) return {.kind = Kind::Text, .text = text};
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return {.kind = Kind::Float,
            .number = text.ends_with("NaN")         ? std::numeric_limits<double>::quiet_NaN()
                      : text.ends_with("-Infinity") ? -kInfinity
                                                    : kInfinity};
  }

  simdjson::dom::parser parser_;
  bool has_marks_ = false;
  JsonVisitor* visitor_ = nullptr;
  std::string name_;
  std::vector<JsonValue> items_;
};

JsonLineParser::JsonLineParser() : walk_(std::make_unique<Walk>()) {}
JsonLineParser::~JsonLineParser() = default;

void JsonLineParser::parse(std::string_view line, JsonVisitor& visitor) { walk_->parse(line, visitor); }

}  // namespace headrace
