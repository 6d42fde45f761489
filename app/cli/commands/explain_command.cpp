#include <nlohmann/json.hpp>

#include "advisor/memory_estimate.h"
#include "app/cli/commands/explain_gpu.h"
#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "nodes/transform/node_function.h"
#include "plan/plan.h"

namespace headrace::cli {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> inputs_of(const NodeSetup& node) {
  std::vector<std::string> ids;
  ids.reserve(node.inputs.size() + 1);
  for (const NodeSetup* input : node.inputs) ids.push_back(input->effective().id);
  if (node.branch != nullptr) ids.push_back(node.branch->effective().id);
  return ids;
}

std::vector<const NodeSetup*> nodes_of(const Plan& plan) {
  std::vector<const NodeSetup*> nodes = plan.nodes;
  if (plan.consumer != nullptr) nodes.push_back(plan.consumer);
  return nodes;
}

// One for each signature that the node's function is known to meet.
std::vector<Explanation> functions_of(const NodeSetup& node) {
  std::vector<Explanation> explanations;
  if (node.traits().user_code != UserCode::Function) return explanations;
  for (const auto& program : function_of(node)->programs()) explanations.push_back(program->explain());
  return explanations;
}

std::string as_text(const MemoryEstimate& memory) {
  std::vector<std::vector<std::string>> rows{{"  node", "an element", "peak"}};
  for (const MemoryEstimate::Node& node : memory.nodes)
    rows.push_back({"  " + node.id, format_bytes(node.element_bytes), format_bytes(node.peak_bytes)});
  std::string text =
      fmt::format("\nMemory estimate\n{}  The run peaks at about {}, {} its budget of {}.\n",
                  format_table(rows, 1), format_bytes(memory.peak_bytes),
                  memory.fits ? "within" : "and fails, as that is over", format_bytes(memory.budget));
  for (const std::string& note : memory.notes) text += "  " + note + '\n';
  return text;
}

std::string as_text(const Plan& plan, const MemoryEstimate& memory) {
  std::vector<std::vector<std::string>> rows;
  for (const NodeSetup* node : nodes_of(plan)) {
    rows.push_back({"  " + node->id,
                    fmt::format("{}({})", node->descriptor->type, join(inputs_of(*node), ", ")),
                    describe_signature(node->facts)});
  }
  std::string text = fmt::format("Plan\n{}\nRewrites\n  {}\n", format_table(rows, 3),
                                 plan.rewrites.empty() ? "none" : join(plan.rewrites, "\n  "));
  for (const NodeSetup* node : plan.nodes) {
    for (const Explanation& function : functions_of(*node)) {
      std::vector<std::string> rewrites;
      rewrites.reserve(function.rewrites.size());
      for (const auto& rewrite : function.rewrites)
        rewrites.push_back(fmt::format("{} ({})", rewrite.pass, rewrite.count));
      text += fmt::format(
          "\nFunction of {}\n  takes    {}\n  gives    {}\n  as traced\n{}  rewrites: {}\n  as it runs\n{}",
          node->id, to_string(*function.input), to_string(*function.output), to_text(function.traced, "    "),
          rewrites.empty() ? "none" : join(rewrites, ", "), to_text(function.optimized, "    "));
      text += fmt::format("  peak temporary memory: {}{} an element\n",
                          function.peak_is_lower_bound ? "at least " : "",
                          format_bytes(function.peak_temporary_bytes));
      text += explain_placement(*node, function_of(*node)->program_for(function.input));
    }
  }
  return printable(text + as_text(memory));
}

Json json_of(const std::vector<ExplainedValue>& values) {
  Json list = Json::array();
  for (const ExplainedValue& value : values) list.push_back({{"name", value.name}, {"type", value.type}});
  return list;
}

Json json_of(const ExplainedRegion& region) {
  Json nodes = Json::array();
  for (const ExplainedNode& node : region.nodes) {
    Json regions = Json::array();
    for (const ExplainedRegion& inner : node.regions) regions.push_back(json_of(inner));
    nodes.push_back({{"operation", node.operation},
                     {"attributes", node.attributes},
                     {"inputs", node.inputs},
                     {"outputs", json_of(node.outputs)},
                     {"line", node.position.line},
                     {"column", node.position.column},
                     {"regions", regions}});
  }
  return {{"label", region.label},
          {"parameters", json_of(region.parameters)},
          {"nodes", nodes},
          {"results", region.results}};
}

Json json_of(const SignaturePtr& signature) {
  if (!signature) return nullptr;
  Json fields = Json::object();
  for (const Field& field : *signature) fields[field.name] = to_string(field.type);
  return fields;
}

std::string as_json(const Plan& plan, const MemoryEstimate& memory) {
  Json nodes = Json::object();
  for (const NodeSetup* node : nodes_of(plan)) {
    Json functions = Json::array();
    for (const Explanation& function : functions_of(*node)) {
      Json rewrites = Json::object();
      for (const auto& rewrite : function.rewrites) rewrites[rewrite.pass] = rewrite.count;
      functions.push_back({{"input", json_of(function.input)},
                           {"output", json_of(function.output)},
                           {"traced", json_of(function.traced)},
                           {"rewrites", rewrites},
                           {"optimized", json_of(function.optimized)},
                           {"peak_temporary_bytes", function.peak_temporary_bytes},
                           {"peak_is_lower_bound", function.peak_is_lower_bound}});
    }
    nodes[node->id] = {{"type", node->descriptor->type},
                       {"inputs", inputs_of(*node)},
                       {"signature", json_of(node->facts.signature)},
                       {"functions", functions}};
  }
  for (const MemoryEstimate::Node& node : memory.nodes) {
    nodes[node.id]["element_bytes"] = node.element_bytes;
    nodes[node.id]["estimated_peak_bytes"] = node.peak_bytes;
  }
  return Json{{"version", 1},
              {"nodes", nodes},
              {"rewrites", plan.rewrites},
              {"estimated_peak_bytes", memory.peak_bytes},
              {"fits_budget", memory.fits},
              {"notes", memory.notes}}
             .dump(2, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

std::string as_dot(const Plan& plan) {
  std::string text = "digraph pipeline {\n  node [shape=box, fontname=monospace];\n";
  int functions = 0;
  for (const NodeSetup* node : nodes_of(plan)) {
    // The prefix keeps the user's names apart from those inside functions.
    const std::string name = json_string("node " + node->id);
    text += fmt::format("  {} [label={}];\n", name,
                        json_string(fmt::format("{} ({})\n{}", node->id, node->descriptor->type,
                                                describe_signature(node->facts))));
    for (const std::string& input : inputs_of(*node))
      text += fmt::format("  {} -> {};\n", json_string("node " + input), name);
    for (const Explanation& function : functions_of(*node)) {
      text += to_dot(function.traced, fmt::format("traced{}", functions), node->id + ", as traced");
      text += to_dot(function.optimized, fmt::format("optimized{}", functions), node->id + ", as it runs");
      ++functions;
    }
  }
  return text + "}\n";
}

}  // namespace

ExitStatus explain_command(const Arguments& arguments, const std::stop_token& stop) {
  const LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  const Plan plan = make_plan(file.pipeline);
  if (arguments.format == Format::Dot) {
    write_output(as_dot(plan));
    return kDone;
  }
  const MemoryEstimate memory = estimate_memory(file.pipeline, arguments.run, stop);
  write_output(arguments.format == Format::Json ? as_json(plan, memory) : as_text(plan, memory));
  return kDone;
}

}  // namespace headrace::cli
