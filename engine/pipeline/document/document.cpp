#include "pipeline/document/document.h"

#include <cmath>

#include "core/text.h"
#include "io/file.h"
#include "io/location.h"
#include "pipeline/document/literal.h"
#include "pipeline/document/yaml.h"

namespace headrace {
namespace {

constexpr double kFarthestPosition = 1e7;

const Value* member(const Value* map, std::string_view key) {
  return map != nullptr ? map->find(key) : nullptr;
}

Value& section(Value& root, std::string_view key) {
  Value* existing = root.find(key);
  return existing != nullptr ? *existing : root.set(key, Value::map());
}

}  // namespace

Document::Document() {
  root_.set("headrace", Value::scalar(std::to_string(kFormatVersion)));
  root_.set("nodes", Value::map());
}

Document Document::parse(std::string text, std::filesystem::path path) {
  Document document;
  document.path_ = std::move(path);
  text = respell_json(text);
  document.root_ = parse_yaml(text);
  if (!document.root_.is_map()) {
    throw Error(
        Problem{.message = "this is not a pipeline. One starts with `headrace: 1`, and then `nodes:`.",
                .in_file = document.root_.source.position});
  }
  const Value* version = document.root_.find("headrace");
  if (version != nullptr && parse_number(version->text).value_or(0) > kFormatVersion) {
    throw Error(Problem{
        .message = fmt::format("this file has format version {}, and this release of Headrace reads up to "
                               "version {}. Upgrade Headrace to open it.",
                               version->text, kFormatVersion),
        .in_file = version->source.position});
  }
  document.original_ = std::make_shared<const Original>(Original{std::move(text), document.root_});
  return document;
}

Document Document::load(const std::filesystem::path& path) {
  return parse(std::string(read_file_up_to(path.string(), kMaxYamlBytes).view()), path);
}

std::string Document::to_text() const {
  return original_ ? patch_yaml(original_->text, original_->root, root_) : to_yaml_document(root_);
}

void Document::save() const {
  if (path_.empty()) fail("the pipeline has no file name yet.");
  write_file_atomically(path_, to_text());
}

std::vector<std::string> Document::node_ids() const {
  const Value* nodes = root_.find("nodes");
  return nodes != nullptr ? nodes->keys() : std::vector<std::string>();
}

const Value* Document::node(std::string_view id) const { return member(root_.find("nodes"), id); }

std::string Document::type_of(std::string_view id) const {
  const Value* type = parameter(id, "type");
  return type != nullptr ? type->text : std::string();
}

const Value* Document::parameter(std::string_view id, std::string_view name) const {
  return member(node(id), name);
}

std::optional<CanvasPoint> Document::position(std::string_view id) const {
  const Value* pair = member(root_.find("layout"), id);
  if (pair == nullptr || pair->items.size() != 2) return std::nullopt;
  const auto x = parse_number(pair->items[0].text);
  const auto y = parse_number(pair->items[1].text);
  if (x && y && std::abs(*x) < kFarthestPosition && std::abs(*y) < kFarthestPosition)
    return CanvasPoint{*x, *y};
  return std::nullopt;
}

std::string Document::unused_id(std::string_view stem) const {
  return unused_name(std::string(stem), [&](const std::string& id) { return node(id) != nullptr; });
}

void Document::add_node(std::string_view id, std::string_view type) {
  section(root_, "nodes").set(id, Value::map()).set("type", Value::scalar(std::string(type)));
}

void Document::set_parameter(std::string_view id, std::string_view name, Value value) {
  Value* target = section(root_, "nodes").find(id);
  if (target == nullptr) fail("there is no node called {}.", id);
  if (value.is_null()) {
    target->erase(name);
  } else {
    target->set(name, std::move(value));
  }
}

void Document::set_position(std::string_view id, std::optional<CanvasPoint> point) {
  if (point) {
    const auto whole = [](double value) { return Value::scalar(std::to_string(std::llround(value))); };
    section(root_, "layout").set(id, Value::list({whole(point->x), whole(point->y)}));
  } else if (Value* layout = root_.find("layout")) {
    layout->erase(id);
    if (layout->entries.empty()) root_.erase("layout");
  }
}

TextPosition Document::locate(const Problem& problem) const {
  if (problem.in_file.known()) return problem.in_file;
  const Value* value = parameter(problem.node, problem.parameter);
  if (value == nullptr) {
    const Value* nodes = root_.find("nodes");
    const Value::Entry* entry = nodes != nullptr ? nodes->entry(problem.node) : nullptr;
    return entry != nullptr ? entry->key_source.position : TextPosition();
  }
  const TextPosition start = value->source.position;
  const TextPosition inside = problem.in_parameter;
  if (!inside.known() || !start.known() || !original_ || value->source.alias) return start;

  const std::string& text = original_->text;
  if (value->source.block) {
    const size_t first_word = text.find_first_not_of(" \r\n", text.find('\n', value->source.begin));
    const auto indent = static_cast<int>(first_word - (text.rfind('\n', first_word) + 1));
    return {start.line + inside.line, indent + inside.column};
  }
  return inside.line == 1 ? TextPosition{start.line, start.column + inside.column - (value->quoted ? 0 : 1)}
                          : start;
}

std::string Document::describe(const Problem& problem) const {
  std::string text = path_.empty() ? "untitled" : without_credentials(path_.string());
  if (const TextPosition place = locate(problem); place.known())
    text += fmt::format(":{}:{}", place.line, place.column);
  text += ": ";
  if (!problem.node.empty()) text += problem.node + ": ";
  if (problem.kind == ProblemKind::Warning) text += "warning: ";
  text += without_credentials(problem.message);
  // A function's line breaks written as \n have no lines of their own in the file.
  const Value* value = parameter(problem.node, problem.parameter);
  if (value != nullptr && !value->source.block && problem.in_parameter.line > 1) {
    text += fmt::format(" (line {} of {})", problem.in_parameter.line, problem.parameter);
  }
  return text;
}

}  // namespace headrace
