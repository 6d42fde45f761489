#include <cmath>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/text.h"
#include "function/reference.h"
#include "nodes/catalogue.h"

namespace headrace::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string default_of(const ParameterSpec& spec) {
  return spec.required()    ? "required"
         : spec.when_absent ? '(' + *spec.when_absent + ')'
                            : *spec.default_value;
}

// Every node has these parameters, so listings show them only once.
bool is_common(const ParameterSpec& spec) {
  return spec.name == "note" || spec.name == "bypass" || spec.name == "accept";
}

constexpr std::string_view kCommonParameters =
    "Every node also takes `note`, a remark; `bypass`, which makes a stage pass its input on; and `accept`, "
    "the codes of\nproblems that are meant.\n";

std::string help_of(const ParameterSpec& spec) {
  return spec.type == ParameterType::Choice ? fmt::format("{} One of: {}.", spec.help, join(spec.words, ", "))
                                            : spec.help;
}

std::string to_text(const NodeDescriptor& node) {
  std::vector<std::vector<std::string>> rows;
  for (const ParameterSpec& spec : node.parameters) {
    if (!is_common(spec)) rows.push_back({"  " + spec.name, default_of(spec), help_of(spec)});
  }
  return fmt::format("{}: {}\n{}\n", node.type, node.help, format_table(rows, 3));
}

std::string to_markdown(const Catalogue& catalogue) {
  std::string page = fmt::format(
      "# Nodes\n\n`headrace nodes --markdown` writes this page from the nodes' own descriptions.\n{}",
      kCommonParameters);
  std::optional<NodeFamily> family;
  for (const NodeDescriptor& node : catalogue.descriptors()) {
    if (std::exchange(family, node.family()) != node.family())
      page += fmt::format("\n## {}\n", name_of(node.family()));
    page += fmt::format("\n### {}\n\n{}\n\n| parameter | default | meaning |\n|---|---|---|\n", node.type,
                        node.help);
    for (const ParameterSpec& spec : node.parameters) {
      if (!is_common(spec))
        page += fmt::format("| `{}` | {} | {} |\n", spec.name, default_of(spec), help_of(spec));
    }
  }
  return page;
}

Json schema_of(const ParameterSpec& spec) {
  const Json scalar{{"type", {"string", "number", "boolean"}}};
  Json forms = Json::array();
  switch (spec.type) {
    case ParameterType::Integer:
    case ParameterType::Number: {
      Json& number =
          forms.emplace_back(Json{{"type", spec.type == ParameterType::Integer ? "integer" : "number"}});
      if (std::isfinite(spec.minimum)) number["minimum"] = spec.minimum;
      if (std::isfinite(spec.maximum)) number["maximum"] = spec.maximum;
      break;
    }
    case ParameterType::Boolean:
      forms.push_back({{"type", "boolean"}});
      break;
    case ParameterType::Choice:
      break;
    case ParameterType::Table:
      forms.push_back({{"type", "object"}});
      break;
    case ParameterType::ByName:
      forms.push_back({{"type", "object"}});
      forms.push_back(scalar);
      break;
    case ParameterType::TextList:
    case ParameterType::IntegerList:
    case ParameterType::NumberList:
    case ParameterType::Files:
    case ParameterType::Inputs:
      forms.push_back({{"type", "array"}, {"items", scalar}});
      [[fallthrough]];
    default:
      forms.push_back(scalar);
  }
  if (!spec.words.empty()) forms.push_back({{"enum", spec.words}});
  if (spec.when_absent) forms.push_back({{"const", "none"}});
  if (!spec.required()) forms.push_back({{"type", "null"}});
  forms.push_back({{"$ref", "#/definitions/variable"}});
  return {{"description", fmt::format("{} Default: {}.", spec.help, default_of(spec))}, {"anyOf", forms}};
}

Json schema_of(const Catalogue& catalogue) {
  Json types = Json::array();
  Json cases = Json::array();
  for (const NodeDescriptor& node : catalogue.descriptors()) {
    Json properties{{"type", {{"description", node.help}}}};
    Json required = Json::array();
    for (const ParameterSpec& spec : node.parameters) {
      properties[spec.name] = schema_of(spec);
      if (spec.required()) required.push_back(spec.name);
    }
    types.push_back(node.type);
    cases.push_back(
        {{"if", {{"properties", {{"type", {{"const", node.type}}}}}}},
         {"then", {{"properties", properties}, {"required", required}, {"additionalProperties", false}}}});
  }
  const Json node{{"type", "object"},
                  {"required", {"type"}},
                  {"properties", {{"type", {{"enum", types}}}}},
                  {"allOf", cases}};
  const Json point{{"type", "array"}, {"items", {{"type", "number"}}}, {"minItems", 2}, {"maxItems", 2}};
  const Json note{{"type", "object"}, {"properties", {{"at", point}, {"text", Json::object()}}}};
  return {
      {"$schema", "http://json-schema.org/draft-07/schema#"},
      {"title", "Headrace pipeline"},
      {"type", "object"},
      {"required", Json::array({"headrace", "nodes"})},
      {"additionalProperties", false},
      {"properties",
       {{"headrace", {{"const", kFormatVersion}, {"description", "The format version."}}},
        {"seed", {{"type", "integer"}, {"description", "Fixes every shuffle and random draw."}}},
        {"variables",
         {{"type", "object"}, {"description", "Values for ${name}, for functions and for --set."}}},
        {"functions", {{"type", "string"}, {"description", "Defs that every fn may call."}}},
        {"nodes", {{"type", "object"}, {"minProperties", 1}, {"additionalProperties", node}}},
        {"output", {{"type", "string"}, {"description", "The node to run, when several have no reader."}}},
        {"layout", {{"type", "object"}, {"additionalProperties", {{"anyOf", {point, note}}}}}}}},
      {"definitions", {{"variable", {{"type", "string"}, {"pattern", R"(\$\{.+\})"}}}}}};
}

}  // namespace

ExitStatus nodes_command(const Arguments& arguments) {
  const Catalogue& catalogue = builtin_catalogue();
  std::string text;
  if (arguments.format == Format::Schema) {
    text = schema_of(catalogue).dump(2) + '\n';
  } else if (arguments.format == Format::Markdown) {
    text = to_markdown(catalogue);
  } else if (arguments.format == Format::Functions) {
    text = builtin_reference_markdown();
  } else {
    for (const NodeDescriptor& node : catalogue.descriptors()) {
      if (arguments.node_type.empty() || arguments.node_type == node.type) text += to_text(node);
    }
    if (text.empty()) {
      log_line("headrace: " + catalogue.unknown_type(arguments.node_type));
      return kInvalid;
    }
    text += kCommonParameters;
  }
  write_output(text);
  return kDone;
}

}  // namespace headrace::cli
