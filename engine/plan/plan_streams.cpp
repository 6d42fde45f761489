#include "plan/plan_streams.h"

#include "nodes/common/gpu.h"
#include "nodes/transform/gpu_map.h"
#include "pipeline/upstream.h"
#include "runtime/node_wrappers.h"

namespace headrace {

PlanStreams::PlanStreams(const Plan& plan, RunContext& run, uint64_t seed)
    : plan_(plan), run_(run), seed_(seed), unread_(headrace::unread_fields(plan.output())) {
  for (const NodeSetup* node : plan.nodes) index_.emplace(node, static_cast<int>(index_.size()));
}

StreamPtr PlanStreams::open_output(const PassRequest& request, GpuDelivery delivery) {
  if (delivery == GpuDelivery::HostCopies) return host_copies_.open(plan_.output(), request);
  StreamPtr output = open(plan_.output(), request);
  const bool awaited = delivery == GpuDelivery::Computed && plan_.output().facts.on_gpu;
  return awaited ? with_values_awaited(std::move(output)) : std::move(output);
}

StreamPtr PlanStreams::HostCopies::open(const NodeSetup& node, const PassRequest& request) {
  StreamPtr stream = all_.open(node, request);
  if (!node.effective().facts.on_gpu) return stream;
  return with_host_copies(std::move(stream), node.effective(), context(node.effective()));
}

StreamPtr PlanStreams::open(const NodeSetup& node, const PassRequest& request) {
  const NodeSetup* real = &node.effective();
  if (request.goes_to_dataset(*real)) return open(*real->facts.dataset, request.for_dataset(*real));
  if (request.as_positions && real->inputs.empty()) return StreamContext(*this, *real, request).open();
  return std::make_unique<MeasuredStream>(context(*real), real->is(NodeRole::Source), [this, real, request] {
    StreamFactory& inputs = real->traits().input_memory == InputMemory::HostOrGpu || reads_gpu_elements(*real)
                                ? static_cast<StreamFactory&>(*this)
                                : host_copies_;
    return StreamContext(inputs, *real, request).open();
  });
}

}  // namespace headrace
