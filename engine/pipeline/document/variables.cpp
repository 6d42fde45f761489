#include "pipeline/document/variables.h"

#include <cmath>
#include <cstdlib>

#include "core/text.h"
#include "io/file.h"
#include "io/location.h"
#include "pipeline/document/references.h"
#include "pipeline/document/yaml.h"

namespace headrace {
namespace {

constexpr size_t kMaxExpandedBytes = size_t{256} << 20;
constexpr int kMaxExpandedDepth = 128;

Value value_of_field(const Chunk& item, std::string_view name) {
  const int field = find_field(*item.signature, name);
  if (field < 0) fail("the item has no field {}. {}", name, suggest_name(name, field_names(*item.signature)));
  const Tensor tensor = item.columns[field].row(0);
  if (tensor.shape().rank() > 0)
    fail("${{item.{}}} must be one value, but it is {}.", name, to_string(tensor.type()));
  return visit_dtype(tensor.dtype(), [&](auto tag) {
    using T = typename decltype(tag)::type;
    const T& value = tensor.values<T>()[0];
    if constexpr (std::is_same_v<T, BytesView>) {
      return Value{.kind = Value::Kind::Scalar, .text = std::string(value.loaded().view()), .quoted = true};
    } else if constexpr (std::is_integral_v<T>) {
      return Value::scalar(fmt::format("{}", value));
    } else {
      const auto number = static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(value);
      if (std::isfinite(number)) return Value::scalar(fmt::format("{:#}", number));
      return Value::scalar(std::isnan(number) ? ".nan" : number < 0 ? "-.inf" : ".inf");
    }
  });
}

void anchor_paths(Value& value, bool from_command_line) {
  for (Value& item : value.items) anchor_paths(item, from_command_line);
  for (Value::Entry& entry : value.entries) anchor_paths(entry.value, from_command_line);
  const char* home = std::getenv("HOME");
  if (home != nullptr && (value.text == "~" || value.text.starts_with("~/"))) value.text.replace(0, 1, home);
  if (from_command_line && !value.text.empty() && !is_remote(value.text))
    value.text = std::filesystem::absolute(value.text);
}

void collect_anchored(const Value& plain, const Value& as_path, std::vector<std::string>& texts) {
  if (plain.text != as_path.text) texts.push_back(plain.text);
  for (size_t index = 0; index < plain.items.size(); ++index)
    collect_anchored(plain.items[index], as_path.items[index], texts);
  for (size_t index = 0; index < plain.entries.size(); ++index)
    collect_anchored(plain.entries[index].value, as_path.entries[index].value, texts);
}

}  // namespace

struct Variables::Substitution {
  const Variables& variables;
  const Chunk* item;
  Result result;
  size_t bytes = 0;
  bool for_paths = false;

  // Limits the size, since variables that each use the one before twice would grow exponentially.
  void count(const Value& value, int depth) {
    bytes += sizeof(Value) + value.text.size();
    if (bytes > kMaxExpandedBytes || depth > kMaxExpandedDepth) {
      fail("this grows too large as its variables are put in: the limit is {} and {} levels.",
           format_bytes(kMaxExpandedBytes), kMaxExpandedDepth);
    }
    for (const Value& each : value.items) count(each, depth + 1);
    for (const Value::Entry& each : value.entries) count(each.value, depth + 1);
  }

  // Returns nothing for a field of an item that has not been given yet.
  std::optional<Value> look_up(std::string_view name, int depth, bool starts_a_path) {
    if (name.starts_with(kItemPrefix)) {
      name.remove_prefix(kItemPrefix.size());
      if (item != nullptr) return value_of_field(*item, name);
      result.item_fields.emplace_back(name);
      return std::nullopt;
    }
    const Value* found = &variables.values_;
    for (std::string_view rest = name; !rest.empty() || found == &variables.values_;) {
      const std::string_view key = take_member_name(*found, rest);
      const Value* inner = found->find(key);
      if (inner == nullptr) {
        fail("there is no variable called {}. {}", name,
             found->entries.empty() ? "Add it under `variables`." : suggest_name(key, found->keys()));
      }
      const Value* as_path =
          starts_a_path && found == &variables.values_ ? variables.as_paths_.find(key) : nullptr;
      found = as_path != nullptr ? as_path : inner;
    }
    count(*found, depth);
    return *found;
  }

  void apply(Value& value, int depth) {
    for (Value& each : value.items) apply(each, depth + 1);
    for (Value::Entry& each : value.entries) apply(each.value, depth + 1);
    const std::string text = std::exchange(value.text, {});
    const std::vector<TextPiece> pieces = split_references(text);
    for (const TextPiece& piece : pieces) {
      if (piece.kind == TextPiece::Kind::UnclosedReference)
        fail("the ${{ in {} has no closing }}.", without_credentials(text));
      if (piece.kind == TextPiece::Kind::Literal) {
        value.text += piece.text;
      } else if (auto found = look_up(piece.text, depth, for_paths && &piece == pieces.data())) {
        if (pieces.size() == 1) {
          found->source = value.source;
          value = std::move(*found);
        } else if (found->is_scalar()) {
          value.text += found->text;
        } else {
          fail("${{{}}} is not a single value, so it cannot be part of a text.", piece.text);
        }
      }
    }
  }
};

void Variables::define(const std::string& name, const Value& value, bool from_command_line,
                       const std::filesystem::path& directory) {
  Result result = substitute(value);
  if (!result.item_fields.empty())
    fail("a variable cannot use ${{item.{}}}. Write it in the parameter itself.", result.item_fields.front());
  Value as_paths = substitute_paths(value, from_command_line).value;
  if (const Value* file = file_of(&as_paths)) {
    const std::string path = resolve_path(directory, file->text);
    const Bytes contents = read_file_up_to(path, kMaxYamlBytes);
    try {
      result.value = parse_yaml(respell_json(contents.view()));
    } catch (const Error& error) {
      fail("{}:{}: {}", without_credentials(path), error.problem.in_file.line, error.what());
    }
  } else if (as_paths != result.value) {
    as_paths_.set(name, std::move(as_paths));
  }
  Substitution total{*this, nullptr, {}, stored_bytes_};
  total.count(result.value, 0);
  stored_bytes_ = total.bytes;
  values_.set(name, std::move(result.value));
}

Variables::Result Variables::substitute(const Value& value, const Chunk* item) const {
  Substitution substitution{*this, item, {.value = value}};
  substitution.apply(substitution.result.value, 0);
  return std::move(substitution.result);
}

Variables::Result Variables::substitute_paths(const Value& value, bool from_command_line,
                                              const Chunk* item) const {
  Substitution substitution{*this, item, {.value = value}, 0, true};
  substitution.apply(substitution.result.value, 0);
  anchor_paths(substitution.result.value, from_command_line);
  return std::move(substitution.result);
}

std::vector<std::string> Variables::texts_from_command_line(const std::string& name) const {
  std::vector<std::string> texts;
  if (const Value* as_paths = as_paths_.find(name)) collect_anchored(*values_.find(name), *as_paths, texts);
  return texts;
}

std::string_view take_member_name(const Value& map, std::string_view& name) {
  const std::string_view key = map.find(name) != nullptr ? name : name.substr(0, name.find('.'));
  name.remove_prefix(std::min(name.size(), key.size() + 1));
  return key;
}

}  // namespace headrace
