#include "plan/plan_streams.h"

#include "runtime/measured_stream.h"

namespace headrace {

PlanStreams::PlanStreams(const Plan& plan, RunContext& run, uint64_t seed)
    : plan_(plan), run_(run), seed_(seed) {
  for (const NodeSetup* node : plan.nodes) index_.emplace(node, static_cast<int>(index_.size()));
}

StreamPtr PlanStreams::open(const NodeSetup& node, const PassRequest& request) {
  const NodeSetup* real = &node.effective();
  const MeasuredStream::Options options{
      .is_source = real->descriptor->family == NodeFamily::Source,
      .skip_errors = real->parameters.has("on_error") && real->parameters.text("on_error") == "skip"};
  return std::make_unique<MeasuredStream>(context(*real), options, [this, real, request] {
    return real->descriptor->open(Opening(*this, *real, request));
  });
}

}  // namespace headrace
