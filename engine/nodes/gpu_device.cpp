#include "nodes/gpu_device.h"

#include "cuda/device/submission.h"
#include "cuda/load/compiler.h"

namespace headrace {
namespace {

struct DeviceChoice {
  bool gpu = false;
};

DeviceChoice& choice_of(const NodeSetup& node) {
  return *node.state->get<DeviceChoice>("", [] { return std::make_shared<DeviceChoice>(); });
}

}  // namespace

void check_device(const NodeSetup& node, NodeFacts& facts) {
  const auto warn = [&](std::string_view why) {
    facts.warnings.push_back({.message = fmt::format("it runs on the CPU, as {}", why),
                              .parameter = "device",
                              .code = "cpu-fallback"});
  };
  if (!node.parameters.has("device")) return warn("a device cannot be chosen by each item.");
  const std::string& device = node.parameters.text("device");
  if (device == "cpu") return;
  try {
    const cuda::GpuInfo gpu = cuda::find_gpu();
    if (node.descriptor->find("fn") != nullptr) cuda::Compiler::find(gpu.architecture, gpu.driver_major);
  } catch (const Error& error) {
    if (device == "auto" || node.options->explaining) return warn(error.problem.message);
    fail_parameter("device", error.problem.message + " With device: auto, the CPU stands in.");
  }
  facts.on_gpu = choice_of(node).gpu = true;
}

bool runs_on_gpu(const NodeSetup& node) { return choice_of(node).gpu; }

std::unique_ptr<cuda::GpuUser> use_gpu(const NodeSetup& node, const NodeContext& context) {
  std::shared_ptr<cuda::Gpu> gpu = node.state->get<cuda::Gpu>("", cuda::Gpu::shared);
  gpu->report_to(context.run->profile);
  return std::make_unique<cuda::GpuUser>(std::move(gpu), node.id, &context.record());
}

}  // namespace headrace
