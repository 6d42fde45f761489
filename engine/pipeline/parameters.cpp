#include "pipeline/parameters.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "io/listing.h"
#include "io/location.h"
#include "pipeline/document/literal.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

bool takes_a_list(ParameterType type) {
  return is_list(type) || type == ParameterType::Files || type == ParameterType::Inputs;
}

std::string shown(const Value& value) {
  if (value.is_scalar())
    return value.text.empty() ? "empty text" : without_credentials(value.text).substr(0, 200);
  return value.is_list() ? "a list" : value.is_map() ? "a map" : "nothing";
}

[[noreturn]] void refuse(const ParameterSpec& spec, std::string_view wanted, const Value& value) {
  fail("{} must be {}, not {}.", spec.name, wanted, shown(value));
}

void check_range(const ParameterSpec& spec, double number, const Value& value) {
  if (number < spec.minimum)
    refuse(spec, "at least " + format_count(static_cast<int64_t>(spec.minimum)), value);
  if (number > spec.maximum)
    refuse(spec, "at most " + format_count(static_cast<int64_t>(spec.maximum)), value);
}

// Words are left in lower case.
void check_scalar(const ParameterSpec& spec, Value& value) {
  if (!spec.words.empty()) {
    const auto word = std::find(spec.words.begin(), spec.words.end(), lower_ascii(value.text));
    if (word != spec.words.end()) {
      value.text = *word;
      return;
    }
  }
  switch (spec.type) {
    case ParameterType::Integer:
    case ParameterType::IntegerList: {
      const auto integer = parse_integer(value.text);
      if (!integer)
        refuse(spec, "a whole number" + (spec.words.empty() ? "" : " or " + join(spec.words, " or ")), value);
      return check_range(spec, static_cast<double>(*integer), value);
    }
    case ParameterType::Number:
    case ParameterType::NumberList: {
      const auto number = parse_number(value.text);
      if (!number || !std::isfinite(*number)) refuse(spec, "a number, such as 2.5", value);
      return check_range(spec, *number, value);
    }
    case ParameterType::Boolean:
      if (!parse_boolean(value.text)) refuse(spec, "true or false", value);
      return;
    case ParameterType::Folder:
    case ParameterType::Files:
      if (value.text.empty()) refuse(spec, "a path", value);
      if (is_remote(value.text)) check_url(value.text);
      return;
    default:
      if (!spec.words.empty()) refuse(spec, join(spec.words, " or "), value);
      if (!value.is_scalar()) refuse(spec, is_port(spec.type) ? "a node's name" : "text", value);
  }
}

void check_value(const ParameterSpec& spec, Value& value) {
  if (spec.type == ParameterType::Table) {
    if (value.entries.empty()) refuse(spec, "a map from names to lists, such as {x: [1, 2]}", value);
  } else if (spec.type == ParameterType::ByName) {
    if (value.is_list()) refuse(spec, "a map from names to values, such as {x: 1}", value);
  } else if (takes_a_list(spec.type)) {
    if (!value.is_list()) value = Value::list({value});
    if (value.items.empty()) fail("{} is an empty list.", spec.name);
    for (Value& item : value.items) check_scalar(spec, item);
  } else {
    check_scalar(spec, value);
  }
}

// Lists and maps hold values of the data, where "None" in quotes is a word like any other.
bool says_none(const ParameterSpec& spec, const Value& value) {
  const bool holds_data = spec.type == ParameterType::TextList || spec.type == ParameterType::ByName;
  return spec.when_absent && lower_ascii(value.text) == "none" && !(holds_data && value.quoted);
}

// Paths lose their credentials, which also makes them the same after those are renewed.
Value shareable(const ParameterSpec& spec, Value value) {
  if (!is_path(spec.type)) return value;
  value.text = without_credentials(value.text);
  for (Value& item : value.items) item.text = without_credentials(item.text);
  return value;
}

}  // namespace

void fail_parameter(std::string_view name, std::string message, ProblemKind kind) {
  throw Error(Problem{.message = std::move(message), .kind = kind, .parameter = std::string(name)});
}

Parameters::Parameters(const NodeDescriptor& descriptor, std::shared_ptr<const Variables> variables,
                       fs::path directory)
    : descriptor_(&descriptor), variables_(std::move(variables)), directory_(std::move(directory)) {
  for (const ParameterSpec& spec : descriptor.parameters) {
    if (spec.default_value) values_[spec.name] = Value::scalar(*spec.default_value);
  }
}

void Parameters::set(const ParameterSpec& spec, const Value& written, bool from_command_line,
                     const Chunk* item) {
  about_parameter(spec.name, ProblemKind::Design, [&] {
    Variables::Result result =
        spec.type == ParameterType::Function || spec.name == "note" ? Variables::Result{written}
        : is_path(spec.type) ? variables_->substitute_paths(written, from_command_line, item)
                             : variables_->substitute(written, item);
    Value& value = result.value;
    std::vector<std::string>& fields = result.item_fields;

    if (!fields.empty()) {
      if (is_port(spec.type) || spec.name == "bypass" || spec.name == "accept" || spec.name == "on_error")
        fail("{} cannot depend on the item.", spec.name);
      values_.erase(spec.name);
      pending_[spec.name] = {written, from_command_line};
      for (std::string& field : fields) item_fields_.emplace(spec.name, std::move(field));
    } else if (value.is_null() || says_none(spec, value)) {
      if (spec.required()) fail("{} has no value. {}", spec.name, spec.help);
    } else {
      check_value(spec, value);
      values_[spec.name] = std::move(value);
      pending_.erase(spec.name);
    }
  });
}

Parameters Parameters::with_item(const Chunk& item) const {
  Parameters resolved(*descriptor_, variables_, directory_);
  for (const auto& [name, value] : values_) resolved.values_[name] = value;
  for (const auto& [name, pending] : pending_)
    resolved.set(*descriptor_->find(name), pending.written, pending.from_command_line, &item);
  return resolved;
}

const Value& Parameters::value(std::string_view name) const {
  const auto found = values_.find(name);
  assert(found != values_.end());
  return found->second;
}

int64_t Parameters::integer(std::string_view name) const { return parse_integer(text(name)).value(); }

std::optional<int64_t> Parameters::optional_integer(std::string_view name) const {
  return has(name) ? parse_integer(text(name)) : std::nullopt;
}

double Parameters::number(std::string_view name) const { return parse_number(text(name)).value(); }
bool Parameters::boolean(std::string_view name) const { return parse_boolean(text(name)).value(); }

std::vector<std::string> Parameters::texts(std::string_view name) const {
  const Value& list = value(name);
  if (list.is_scalar()) return {list.text};
  std::vector<std::string> texts;
  texts.reserve(list.items.size());
  for (const Value& item : list.items) texts.push_back(item.text);
  return texts;
}

std::vector<int64_t> Parameters::integers(std::string_view name) const {
  std::vector<int64_t> all;
  for (const std::string& each : texts(name)) all.push_back(parse_integer(each).value());
  return all;
}

std::vector<double> Parameters::numbers(std::string_view name) const {
  std::vector<double> all;
  for (const std::string& each : texts(name)) all.push_back(parse_number(each).value());
  return all;
}

std::string Parameters::canonical(const ParameterSpec& spec) const {
  if (const auto pending = pending_.find(spec.name); pending != pending_.end())
    return to_flow_yaml(shareable(spec, pending->second.written));
  if (!has(spec.name)) return {};
  const auto spelt = [&](const Value& value) {
    if (spec.type == ParameterType::Boolean) return fmt::format("{}", parse_boolean(value.text).value());
    if (const auto integer = parse_integer(value.text); integer && spec.type == ParameterType::Integer)
      return std::to_string(*integer);
    return to_flow_yaml(value.is_scalar() && spec.type != ParameterType::ByName ? Value::scalar(value.text)
                                                                                : value);
  };
  std::string text = spelt(shareable(spec, value(spec.name)));
  return spec.default_value && text == spelt(Value::scalar(*spec.default_value)) ? "" : text;
}

NamedFile Parameters::folder(std::string_view name) const {
  const std::string shown = with_credentials_hidden(text(name));
  return {resolve_path(directory_, shown), shown};
}

void Parameters::for_each_file(std::string_view name,
                               const std::function<void(const std::string&)>& visit) const {
  about_parameter(name, ProblemKind::Data, [&] {
    for (const std::string& pattern : texts(name))
      std::ranges::for_each(expand_pattern(pattern, directory_), visit);
  });
}

std::vector<NamedFile> Parameters::files(std::string_view name) const {
  std::vector<NamedFile> files;
  for_each_file(name, [&](const std::string& file) {
    files.push_back({resolve_path(directory_, file), file});
  });
  return files;
}

}  // namespace headrace
