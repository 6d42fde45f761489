#include "function/builtins/json.h"

#include <simdjson.h>

#include "function/ops/text.h"

namespace headrace::fn {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kSpace = " \t\r\n";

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

}  // namespace

std::string json_part(std::string_view json, std::string_view path) {
  if (json.find_first_not_of(kSpace) == json.npos) return {};
  const auto check = [&](simdjson::error_code error) {
    if (error == simdjson::NO_SUCH_FIELD || error == simdjson::INDEX_OUT_OF_BOUNDS ||
        error == simdjson::INVALID_JSON_POINTER || error == simdjson::INCORRECT_TYPE)
      fail("{} has nothing at {}.", in_quotes(json), in_quotes(path));
    if (error != simdjson::SUCCESS) fail("{} is not valid JSON.", in_quotes(json));
  };
  // The brackets make a lone number or string a value like any other.
  std::string padded;
  padded.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
  ((padded += '[') += json) += ']';
  ondemand::parser parser;
  ondemand::document document;
  check(parser.iterate(padded.data(), padded.size(), padded.capacity()).get(document));
  ondemand::value value;
  check(document.at_pointer("/0" + pointer_of(path)).get(value));
  auto type = ondemand::json_type::null;
  check(value.type().get(type));
  std::string_view part;
  if (type == ondemand::json_type::string) {
    check(value.get_string().get(part));
    return std::string(part);
  }
  check(simdjson::to_json_string(value).get(part));
  part = part.substr(0, part.find_last_not_of(kSpace) + 1);
  if (type == ondemand::json_type::null || type == ondemand::json_type::boolean)
    check(part == "null" || part == "true" || part == "false" ? simdjson::SUCCESS : simdjson::TAPE_ERROR);
  return type == ondemand::json_type::null ? std::string() : std::string(part);
}

}  // namespace headrace::fn
