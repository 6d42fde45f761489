#include "function/text/json.h"

#include <simdjson.h>

#include "function/ops/text.h"

namespace headrace::fn {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kJsonSpace = " \t\r\n";

// Turns `meta.tags[0]` into the JSON pointer `/meta/tags/0`.
std::string pointer_of(const std::string_view path) {
  std::string pointer;
  for (std::string_view rest = path; !rest.empty();) {
    const bool is_index = rest.starts_with('[');
    if (is_index || (rest.starts_with('.') && !pointer.empty())) rest.remove_prefix(1);
    const std::string_view step = rest.substr(0, rest.find_first_of(is_index ? "]" : ".[]"));
    if (step.empty() ||
        (is_index && (step.size() == rest.size() || step.find_first_not_of("0123456789") != step.npos)))
      fail("{} is not a path. Write one such as \"meta.tags[0]\".", in_quotes(path));
    rest.remove_prefix(step.size() + (is_index ? 1 : 0));
    pointer += '/';
    for (const char letter : step)
      pointer += letter == '~' ? "~0" : letter == '/' ? "~1" : std::string(1, letter);
  }
  return pointer;
}

struct JsonWorkspace {
  std::string padded;
  ondemand::parser parser;
};

// A thread has one Reader at a time.
class Reader {
 public:
  // The brackets make a lone number or string a value like any other.
  explicit Reader(std::string_view json) : json_(json) {
    // For a short text, making a parser takes longer than parsing.
    constexpr size_t kLongestShared = 64 << 10;
    thread_local JsonWorkspace shared;
    auto& [padded, parser] = json.size() <= kLongestShared ? shared : own_.emplace();
    padded.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
    ((padded = '[') += json) += ']';
    check(parser.iterate(padded.data(), padded.size(), padded.capacity()).get(document_));
  }

  // Parts are parsed only as they are asked for, so text that is cut short or runs on would pass.
  void require_one_whole_value() {
    size_t count = 0;
    check(document_.count_elements().get(count));
    check(count == 1 ? simdjson::SUCCESS : simdjson::TAPE_ERROR);
  }

  // False if there is nothing there.
  bool find(const std::string& pointer, ondemand::value& value) {
    const simdjson::error_code error = document_.at_pointer("/0" + pointer).get(value);
    if (error == simdjson::NO_SUCH_FIELD || error == simdjson::INDEX_OUT_OF_BOUNDS ||
        error == simdjson::INVALID_JSON_POINTER || error == simdjson::INCORRECT_TYPE)
      return false;
    check(error);
    return true;
  }

  std::string text_of(ondemand::value& value) const {
    auto type = ondemand::json_type::null;
    check(value.type().get(type));
    std::string_view part;
    if (type == ondemand::json_type::string) {
      check(value.get_string().get(part));
      return std::string(part);
    }
    check(simdjson::to_json_string(value).get(part));
    part = part.substr(0, part.find_last_not_of(kJsonSpace) + 1);
    if (type == ondemand::json_type::null || type == ondemand::json_type::boolean)
      check(part == "null" || part == "true" || part == "false" ? simdjson::SUCCESS : simdjson::TAPE_ERROR);
    return type == ondemand::json_type::null ? std::string() : std::string(part);
  }

  // Calls `visit(key, value)` for each member of the object that the text is.
  template <typename Visit>
  void for_each_member(Visit visit) {
    ondemand::object object;
    check(document_.at(0).get(object));
    for (auto member : object) {
      std::string_view key;
      ondemand::value value;
      check(member.unescaped_key().get(key));
      check(member.value().get(value));
      visit(key, value);
    }
  }

  std::vector<std::string> items() {
    ondemand::array array;
    check(document_.at(0).get(array));
    std::vector<std::string> all;
    for (auto item : array) {
      ondemand::value value;
      check(item.get(value));
      all.push_back(text_of(value));
    }
    return all;
  }

 private:
  void check(simdjson::error_code error) const {
    if (error != simdjson::SUCCESS) fail("{} is not valid JSON.", in_quotes(json_));
  }

  std::string_view json_;
  std::optional<JsonWorkspace> own_;
  ondemand::document document_;
};

char first_letter(std::string_view json) {
  const size_t first = json.find_first_not_of(kJsonSpace);
  return first == json.npos ? '\0' : json[first];
}

}  // namespace

std::string json_part(std::string_view json, std::string_view path) {
  if (json.find_first_not_of(kJsonSpace) == json.npos) return {};
  Reader reader(json);
  if (path.empty()) reader.require_one_whole_value();
  ondemand::value value;
  if (!reader.find(pointer_of(path), value)) fail("{} has nothing at {}.", in_quotes(json), in_quotes(path));
  return reader.text_of(value);
}

std::optional<std::string> json_member(std::string_view json, std::string_view key) {
  if (first_letter(json) != '{')
    fail("{} is not a JSON object, so it has no {}.", in_quotes(json), in_quotes(key));
  Reader reader(json);
  std::optional<std::string> found;
  reader.for_each_member([&](std::string_view name, ondemand::value& value) {
    if (name == key) found = reader.text_of(value);
  });
  return found;
}

std::optional<std::vector<std::string>> json_items(std::string_view json) try {
  if (first_letter(json) == '[') return Reader(json).items();
  if (first_letter(json) != '{') return std::nullopt;
  std::vector<std::string> keys;
  Reader(json).for_each_member(
      [&](std::string_view name, ondemand::value& /*value*/) { keys.emplace_back(name); });
  return keys;
} catch (const Error&) {  // a string that only starts like one
  return std::nullopt;
}

}  // namespace headrace::fn
