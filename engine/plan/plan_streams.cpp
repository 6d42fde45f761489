#include "plan/plan_streams.h"

#include "nodes/gpu_elements.h"
#include "nodes/gpu_map.h"
#include "pipeline/training_warnings.h"
#include "runtime/error_skipping.h"
#include "runtime/measured_stream.h"

namespace headrace {

PlanStreams::PlanStreams(const Plan& plan, RunContext& run, uint64_t seed)
    : plan_(plan), run_(run), seed_(seed) {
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
  const MeasuredStream::Options options{.is_source = real->descriptor->family == NodeFamily::Source};
  return std::make_unique<MeasuredStream>(context(*real), options, [this, real, request] {
    StreamFactory& inputs = real->descriptor->takes_gpu_elements || reads_gpu_elements(*real)
                                ? static_cast<StreamFactory&>(*this)
                                : host_copies_;
    const Opening opening(inputs, *real, request);
    StreamPtr stream = real->descriptor->open(opening);
    if (!skips_errors(*real)) return stream;
    return skipping_errors(std::move(stream), opening.context(), opening.trail("skips"));
  });
}

}  // namespace headrace
