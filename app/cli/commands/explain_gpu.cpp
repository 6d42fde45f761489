#include "app/cli/commands/explain_gpu.h"

#include <set>
#include <sstream>

#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/text.h"
#include "cuda/codegen/gpu_plan.h"
#include "nodes/transform/node_function.h"
#include "plan/plan.h"

namespace headrace::cli {
namespace {

bool can_use_gpu(const NodeSetup& node) {
  return node.traits().user_code == UserCode::Function && node.descriptor->find("device") != nullptr;
}

bool asks_for_gpu(const NodeSetup& node) {
  return can_use_gpu(node) && node.parameters.has("device") && node.parameters.text("device") != "cpu";
}

std::string placement_text(const cuda::GpuPlan& plan) {
  constexpr std::array kPlaces{"CPU", "GPU", "both"};
  std::vector<std::vector<std::string>> rows;
  for (const cuda::Placement& each : plan.placements()) {
    rows.push_back({fmt::format("    {}", kPlaces[static_cast<size_t>(each.place)]),
                    fmt::format("line {}", each.position.line), each.step, each.reason});
  }
  std::vector<std::string> written;
  const Signature& output = *plan.program().output();
  for (size_t field = 0; field < output.size(); ++field) {
    if (plan.on_device(field)) written.push_back(output[field].name);
  }
  const auto launches = std::ssize(plan.kernel_names());
  const std::string summary =
      launches == 0
          ? "no kernels, so all of it runs on the CPU"
          : fmt::format("{} a batch, for {}", count_of(launches, "launch", "launches"), join(written, ", "));
  return fmt::format("  with a GPU: {}\n{}", summary, rows.empty() ? "" : format_table(rows, 4));
}

std::string as_comment(const std::string& text) {
  std::string comment;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) comment += "// " + line + '\n';
  return comment;
}

// Each plan is compiled apart, but printed together their kernels' names must differ.
std::string with_unused_names(const cuda::GpuPlan& plan, std::multiset<std::string>& used) {
  std::string source = plan.kernel_source();
  for (const std::string& name : plan.kernel_names()) {
    used.insert(name);
    if (used.count(name) > 1)
      source.insert(source.find(name + '(') + name.size(), fmt::format("_{}", used.count(name)));
  }
  return source;
}

}  // namespace

std::string explain_placement(const NodeSetup& node, const std::shared_ptr<const Program>& program) {
  return asks_for_gpu(node) ? placement_text(cuda::GpuPlan(program)) : "";
}

ExitStatus explain_cuda_command(const Arguments& arguments, const std::stop_token& stop) {
  const LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  std::string text;
  std::multiset<std::string> names;
  for (const NodeSetup* node : make_plan(file.pipeline).nodes) {
    if (!can_use_gpu(*node)) continue;
    const std::string title =
        "Function of " + node->id + (asks_for_gpu(*node) ? "" : ", if its device were cuda");
    const auto programs = function_of(*node)->programs();
    if (programs.empty()) text += as_comment(title + "\n  its input is known once an item opens it") + '\n';
    for (const auto& program : programs) {
      const cuda::GpuPlan plan(program);
      text += as_comment(title + '\n' + placement_text(plan)) + '\n' + with_unused_names(plan, names);
    }
  }
  if (text.empty()) text = "// The pipeline has no map, and so no kernels.\n";
  write_output(printable(names.empty() ? text : std::string(cuda::kernel_prelude()) + text));
  return kDone;
}

}  // namespace headrace::cli
