#include "pipeline/edits.h"

#include <algorithm>

#include "io/location.h"
#include "pipeline/document/references.h"
#include "pipeline/document/variables.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

std::optional<ParameterType> type_of_parameter(const Catalogue& catalogue, const Value& node,
                                               std::string_view name) {
  const Value* type = node.find("type");
  if (const NodeDescriptor* descriptor = type != nullptr ? catalogue.find(type->text) : nullptr) {
    const ParameterSpec* spec = descriptor->find(name);
    return spec != nullptr ? std::optional(spec->type) : std::nullopt;
  }
  if (name == "input") return ParameterType::Input;
  if (name == "inputs") return ParameterType::Inputs;
  if (name == "each") return ParameterType::Branch;
  return std::nullopt;
}

// Calls `visit(node id, parameter name, its type, scalar, index)` for each scalar that is a known parameter's
// value, or is in its list.
template <typename Root, typename Visitor>
void for_each_parameter_scalar(Root& root, const Catalogue& catalogue, Visitor visit) {
  auto* nodes = root.find("nodes");
  if (nodes == nullptr) return;
  for (auto& node : nodes->entries) {
    for (auto& parameter : node.value.entries) {
      const auto type = type_of_parameter(catalogue, node.value, parameter.key);
      if (!type) continue;
      if (parameter.value.is_scalar()) visit(node.key, parameter.key, *type, parameter.value, 0);
      int index = 0;
      for (auto& item : parameter.value.items) visit(node.key, parameter.key, *type, item, index++);
    }
  }
}

void rename_key(Value* map, std::string_view key, std::string_view new_key) {
  if (map == nullptr) return;
  for (Value::Entry& entry : map->entries) {
    if (entry.key == key) entry.key = new_key;
  }
}

}  // namespace

std::vector<Wire> wires_of(const Document& document, const Catalogue& catalogue) {
  const std::vector<std::string> listed = document.node_ids();
  const std::set<std::string> ids(listed.begin(), listed.end());
  std::vector<Wire> wires;
  for_each_parameter_scalar(
      document.root(), catalogue,
      [&](const std::string& id, const std::string& name, ParameterType type, const Value& value, int index) {
        if (is_port(type) && ids.contains(value.text)) wires.push_back({value.text, id, name, index});
      });
  return wires;
}

std::set<std::string> Wiring::upstream_of(const std::string& id) const {
  std::set<std::string> found{id};
  for (std::vector<std::string> pending{id}; !pending.empty();) {
    const auto range = inputs_.equal_range(pending.back());
    pending.pop_back();
    for (auto input = range.first; input != range.second; ++input) {
      if (found.insert(input->second).second) pending.push_back(input->second);
    }
  }
  return found;
}

void connect(Document& document, const Catalogue& catalogue, const Wire& wire) {
  const Value* reader = document.node(wire.to);
  Value value = Value::scalar(wire.from);
  if (reader != nullptr && type_of_parameter(catalogue, *reader, wire.port) == ParameterType::Inputs) {
    const Value* existing = reader->find(wire.port);
    Value list = existing == nullptr
                     ? Value::list()
                     : Value::list(existing->is_scalar() ? std::vector{*existing} : existing->items);
    list.items.push_back(std::move(value));
    value = std::move(list);
  }
  document.set_parameter(wire.to, wire.port, std::move(value));
}

void disconnect(Document& document, const Wire& wire) {
  const Value* existing = document.parameter(wire.to, wire.port);
  if (existing == nullptr) return;
  std::vector<Value> rest = existing->items;
  if (wire.index < std::ssize(rest)) rest.erase(rest.begin() + wire.index);
  document.set_parameter(wire.to, wire.port, rest.empty() ? Value() : Value::list(std::move(rest)));
}

std::string add_starter_node(Document& document, const NodeDescriptor& descriptor) {
  std::string id = document.unused_id(descriptor.type);
  document.add_node(id, descriptor.type);
  for (const ParameterSpec& spec : descriptor.parameters) {
    if (spec.starter.empty()) continue;
    document.set_parameter(
        id, spec.name,
        spec.type == ParameterType::Function ? Value::scalar(spec.starter) : parse_yaml(spec.starter));
  }
  return id;
}

void rename_node(Document& document, const Catalogue& catalogue, std::string_view id,
                 std::string_view new_id) {
  if (id == new_id) return;
  if (new_id.empty()) fail("a node needs a name.");
  if (escape_references(std::string(new_id)) != new_id)
    fail("a node's name cannot hold ${{, which starts a variable.");
  if (document.node(new_id) != nullptr) fail("there is already a node called {}.", new_id);
  const std::string old_id(id);
  Value& root = document.root();
  if (Value* layout = root.find("layout"); layout != nullptr && layout->find(new_id) != nullptr) {
    if (layout->find(new_id)->is_map())
      fail("a note on the canvas is called {}. Choose another name.", new_id);
    layout->erase(new_id);  // left by a node that is gone
  }
  for_each_parameter_scalar(
      root, catalogue, [&](const std::string&, const std::string&, ParameterType type, Value& value, int) {
        if (is_port(type) && value.text == old_id) value = Value::scalar(std::string(new_id));
      });
  if (Value* output = root.find("output"); output != nullptr && output->text == old_id)
    *output = Value::scalar(std::string(new_id));
  rename_key(root.find("nodes"), old_id, new_id);
  rename_key(root.find("layout"), old_id, new_id);
}

void move_document(Document& document, const Catalogue& catalogue, const fs::path& path) {
  const auto real = [](const fs::path& folder) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(folder / "."), ignored);
  };
  const fs::path way_back = real(document.directory()).lexically_relative(real(path.parent_path()));
  document.set_path(path);
  if (way_back.empty() || way_back == ".") return;

  Value* variables = document.root().find("variables");
  std::set<const Value*> moved;
  const auto rebase = [&](Value& value, const auto& self) -> void {
    if (!moved.insert(&value).second) return;
    for (Value& item : value.items) self(item, self);
    if (const std::string name = leading_reference(value.text); !name.empty()) {
      Value* variable = variables;
      for (std::string_view rest = name; variable != nullptr && !rest.empty();)
        variable = variable->find(take_member_name(*variable, rest));
      if (variable != nullptr) self(*variable, self);
    } else if (!value.text.empty() && !value.text.starts_with('~') && !is_remote(value.text) &&
               fs::path(value.text).is_relative()) {
      value.text = (way_back / value.text).lexically_normal().string();
    }
  };
  for_each_parameter_scalar(
      document.root(), catalogue,
      [&](const std::string&, const std::string&, ParameterType type, Value& value, int) {
        if (is_path(type)) rebase(value, rebase);
      });
  if (variables == nullptr) return;
  for (Value::Entry& variable : variables->entries) {
    if (file_of(&variable.value) != nullptr) rebase(*variable.value.find("file"), rebase);
  }
}

}  // namespace headrace
