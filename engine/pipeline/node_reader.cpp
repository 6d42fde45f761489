#include "pipeline/node_reader.h"

#include <algorithm>

#include "core/text.h"
#include "core/work.h"
#include "function/syntax/parser.h"
#include "pipeline/document/literal.h"
#include "pipeline/overrides.h"
#include "pipeline/variable_uses.h"

namespace headrace {
namespace {

constexpr size_t kMaxNodes = 10'000;

std::string describe_absence(const ParameterSpec& spec) {
  if (is_port(spec.type)) return fmt::format("{} is not connected. Give it a node to read.", spec.name);
  return fmt::format("{} is missing: {}{}", spec.name, lower_ascii(spec.help.substr(0, 1)),
                     spec.help.substr(1));
}

class NodeReader {
 public:
  NodeReader(const Document& document, const Catalogue& catalogue, std::vector<Problem>& problems)
      : document_(document), catalogue_(catalogue), problems_(problems) {}

  std::vector<NodeDraft> read(const std::vector<Override>& overrides) {
    check_top_level();
    for (const Override& change : overrides) sort_override(change);
    read_variables();
    read_functions();

    const Value* nodes = document_.root().find("nodes");
    if (nodes == nullptr || nodes->entries.empty()) {
      complain(nodes != nullptr && nodes->is_list() ? "nodes must be a map from names to nodes, not a list."
                                                    : "the pipeline has no nodes.",
               nodes);
      return {};
    }
    if (nodes->entries.size() > kMaxNodes) {
      complain(fmt::format("there are too many nodes: the limit is {}.", format_count(kMaxNodes)), nodes);
      return {};
    }
    std::vector<NodeDraft> drafts;
    drafts.reserve(nodes->entries.size());
    for (const Value::Entry& node : nodes->entries) drafts.push_back(read_node(node));
    return drafts;
  }

 private:
  void complain(std::string message, const Value* where) {
    problems_.push_back({.message = std::move(message),
                         .in_file = where != nullptr ? where->source.position : TextPosition()});
  }

  void check_top_level() {
    const Value& root = document_.root();
    const std::vector<std::string> keys{"headrace", "seed",   "variables", "functions",
                                        "nodes",    "output", "layout"};
    for (const Value::Entry& entry : root.entries) {
      if (std::find(keys.begin(), keys.end(), entry.key) != keys.end()) continue;
      problems_.push_back(
          {.message = fmt::format("unknown key {}. {}", entry.key, suggest_name(entry.key, keys)),
           .in_file = entry.key_source.position});
    }
    const Value* version = root.find("headrace");
    if (version == nullptr || parse_integer(version->text) != kFormatVersion) {
      complain(fmt::format("the file must give its format version: write `headrace: {}` at the top.",
                           kFormatVersion),
               version != nullptr ? version : &root);
    }
    for (const char* key : {"variables", "layout"}) {
      const Value* section = root.find(key);
      if (section != nullptr && !section->is_map() && !section->is_null())
        complain(fmt::format("{} must be a map from names to values.", key), section);
    }
  }

  void sort_override(const Override& change) {
    const auto [node, key] = target_of(document_, change.name);
    if (!node && find_variable(document_, key) == nullptr) {
      const std::vector<std::string> names = variable_names(document_);
      return complain(
          fmt::format("--set {}: there is no such variable. {}", key,
                      names.empty() ? "To set a parameter, write node.parameter." : suggest_name(key, names)),
          nullptr);
    }
    if (node && document_.node(*node) == nullptr) {
      return complain(fmt::format("--set {}: there is no node called {}. {}", change.name, *node,
                                  suggest_name(*node, document_.node_ids())),
                      nullptr);
    }
    (node ? node_overrides_[*node] : variable_overrides_).set(key, parse_override(change.value));
  }

  void read_variables() {
    const Value* section = document_.root().find("variables");
    if (section == nullptr) return;
    for (const Value::Entry& entry : section->entries) {
      const Value* given = variable_overrides_.find(entry.key);
      try {
        variables_->define(entry.key, given != nullptr ? *given : entry.value, given != nullptr,
                           document_.directory());
      } catch (const Error& error) {
        complain(fmt::format("variable {}: {}", entry.key, error.what()), &entry.value);
        problems_.back().variable = entry.key;
        problems_.back().code = error.problem.code;
      }
    }
  }

  void read_functions() {
    const Value* section = document_.root().find("functions");
    if (section == nullptr || section->is_null()) return;
    if (!section->is_scalar())
      return complain("functions must be text with defs in it. Write `functions: |` above them.", section);
    try {
      Variables::Functions functions{section->text};
      for (const fn::Statement& statement : fn::parse_module(section->text)) {
        if (statement.kind == fn::Statement::Kind::Define)
          functions.names.push_back(statement.text);
        else
          functions.has_more = true;
      }
      variables_->define_functions(std::move(functions));
    } catch (const Error& error) {
      complain(fmt::format("line {} of functions: {}", error.problem.in_parameter.line, error.what()),
               section);
      problems_.back().code = "invalid-function";
    }
  }

  const NodeDescriptor* descriptor_of(const Value::Entry& node) {
    const Value* type = node.value.find("type");
    if (type == nullptr || !type->is_scalar()) {
      problems_.push_back(
          {.message = "a node needs a type, as in {type: range, stop: 10}.", .node = node.key});
      return nullptr;
    }
    const NodeDescriptor* descriptor = catalogue_.find(type->text);
    if (descriptor == nullptr) {
      problems_.push_back(
          {.message = catalogue_.unknown_type(type->text), .node = node.key, .parameter = "type"});
    }
    return descriptor;
  }

  NodeDraft read_node(const Value::Entry& node) {
    throw_if_cancelled();
    NodeDraft draft{.id = node.key, .descriptor = descriptor_of(node)};
    if (draft.descriptor == nullptr) {
      // Its wires still count, so that one mistake does not also leave its input without a reader.
      if (const Value* input = node.value.find("input")) draft.links.push_back({"input", input->text});
      return draft;
    }
    const size_t problems_before = problems_.size();
    if (node.key.empty())
      problems_.push_back({.message = "a node needs a name.", .in_file = node.key_source.position});
    Parameters parameters(*draft.descriptor, variables_, document_.directory());
    const Value& overrides = node_overrides_[node.key];
    for (const Value::Entry& entry : node.value.entries) {
      if (entry.key != "type" && overrides.find(entry.key) == nullptr)
        read_parameter(draft, parameters, entry, false);
    }
    for (const Value::Entry& entry : overrides.entries) read_parameter(draft, parameters, entry, true);

    const bool bypassed = parameters.boolean("bypass");
    for (const ParameterSpec& spec : draft.descriptor->parameters) {
      if (is_port(spec.type) && parameters.has(spec.name)) {
        for (std::string& target : parameters.texts(spec.name)) {
          draft.links.push_back({spec.name, std::move(target), spec.type == ParameterType::Branch});
        }
      }
      const bool needed =
          spec.required() && (!bypassed || (is_port(spec.type) && spec.type != ParameterType::Branch));
      if (needed && node.value.find(spec.name) == nullptr && overrides.find(spec.name) == nullptr) {
        problems_.push_back({.message = describe_absence(spec), .node = node.key, .parameter = spec.name});
      }
    }
    if (bypassed && draft.descriptor->role() == NodeRole::Source) {
      problems_.push_back({.message = "a source cannot be bypassed, as it has no input to pass on.",
                           .node = node.key,
                           .parameter = "bypass"});
    }
    if (problems_.size() == problems_before) draft.parameters = std::move(parameters);
    return draft;
  }

  void read_parameter(const NodeDraft& draft, Parameters& parameters, const Value::Entry& entry,
                      bool from_command_line) {
    const ParameterSpec* spec = draft.descriptor->find(entry.key);
    if (spec == nullptr) {
      std::vector<std::string> names;
      names.reserve(draft.descriptor->parameters.size());
      for (const ParameterSpec& each : draft.descriptor->parameters) names.push_back(each.name);
      problems_.push_back({.message = fmt::format("{} has no parameter {}. {}", draft.descriptor->type,
                                                  entry.key, suggest_name(entry.key, names)),
                           .node = draft.id,
                           .parameter = entry.key,
                           .in_file = entry.key_source.position});
      return;
    }
    try {
      parameters.set(*spec, entry.value, from_command_line);
    } catch (const Error& error) {
      problems_.emplace_back(error.problem).node = draft.id;
    }
  }

  const Document& document_;
  const Catalogue& catalogue_;
  std::vector<Problem>& problems_;
  std::shared_ptr<Variables> variables_ = std::make_shared<Variables>();
  Value variable_overrides_;
  std::map<std::string, Value> node_overrides_;
};

}  // namespace

std::vector<NodeDraft> read_nodes(const Document& document, const Catalogue& catalogue,
                                  const std::vector<Override>& overrides, std::vector<Problem>& problems) {
  return NodeReader(document, catalogue, problems).read(overrides);
}

}  // namespace headrace
