#include "app/python/extension/documents.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "function/reference.h"
#include "function/syntax/parser.h"
#include "nodes/catalogue.h"
#include "pipeline/document/literal.h"
#include "pipeline/edits.h"
#include "pipeline/variable_uses.h"

namespace headrace::python {
namespace {

nb::list node_types() {
  nb::list types;
  for (const NodeDescriptor& node : builtin_catalogue().descriptors()) {
    nb::list parameters;
    for (const ParameterSpec& spec : node.parameters)
      parameters.append(nb::make_tuple(spec.name, static_cast<int>(spec.type), spec.help, spec.words,
                                       spec.default_value ? spec.default_value : spec.when_absent));
    types.append(nb::make_tuple(node.type, node.help, parameters));
  }
  return types;
}

nb::list builtins() {
  nb::list all;
  for (const BuiltinEntry& entry : builtin_reference())
    all.append(nb::make_tuple(entry.name, entry.parameters, entry.help));
  return all;
}

std::optional<std::pair<int, std::string>> syntax_error(const std::string& function) {
  try {
    fn::parse_module(function);
    return std::nullopt;
  } catch (const Error& error) {
    return std::pair(error.problem.in_parameter.line, error.problem.message);
  }
}

// Makes a value that was parsed from JSON read as if a person had written it.
void restyle(Value& value) {
  value.source = {};
  if (value.is_scalar() && std::exchange(value.quoted, false))
    value.quoted = !std::holds_alternative<std::string_view>(literal_of(value));
  for (Value& item : value.items) restyle(item);
  for (Value::Entry& entry : value.entries) {
    entry.key_source = {};
    restyle(entry.value);
  }
}

template <typename Action>
auto with_document(const std::string& text, const std::string& path, Action action) {
  Document document;
  document.set_path(path);
  try {
    if (!text.empty()) document = Document::parse(text, path);
    return action(document);
  } catch (const Error& error) {
    raise_error("PipelineError", document.describe(error.problem), code_of(error.problem));
  }
}

nb::tuple outline(const std::string& text, const std::string& path) {
  return with_document(text, path, [](const Document& document) {
    nb::dict types;
    for (const std::string& id : document.node_ids()) types[to_str(id)] = document.type_of(id);
    nb::list wires;
    for (const Wire& wire : wires_of(document, builtin_catalogue()))
      wires.append(nb::make_tuple(wire.from, wire.to));
    const Value* output = document.root().find("output");
    return nb::make_tuple(types, wires, output != nullptr ? output->text : "", variable_names(document));
  });
}

std::string merged(const std::string& text, const std::string& path, const std::string& additions,
                   const std::string& new_path) {
  return with_document(text, path, [&](Document& document) {
    Value added = parse_yaml(additions);
    restyle(added);
    for (Value::Entry& section : added.entries) {
      if (section.key == "variables") {
        for (Value::Entry& variable : section.value.entries)
          set_variable(document, variable.key, std::move(variable.value));
      } else if (section.key == "nodes") {
        for (Value::Entry& node : section.value.entries) {
          if (const Value* type = node.value.find("type")) document.add_node(node.key, type->text);
          for (Value::Entry& parameter : node.value.entries)
            document.set_parameter(node.key, parameter.key, std::move(parameter.value));
        }
      } else if (document.root().find(section.key) != nullptr || section.key == "output") {
        document.root().set(section.key, std::move(section.value));
      } else {
        document.root().entries.insert(document.root().entries.begin() + 1, std::move(section));
      }
    }
    move_document(document, builtin_catalogue(), new_path);
    return document.to_text();
  });
}

}  // namespace

void bind_documents(nb::module_& module) {
  module.def("node_types", node_types);
  module.def("builtins", builtins);
  module.def("syntax_error", syntax_error);
  module.def("outline", outline);
  module.def("merged", merged);
}

}  // namespace headrace::python
