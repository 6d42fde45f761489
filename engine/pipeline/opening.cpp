#include "pipeline/opening.h"

namespace headrace {

Opening::Opening(StreamFactory& factory, const NodeSetup& node, PassRequest request)
    : factory_(&factory), node_(&node), request_(std::move(request)) {
  if (node.parameters.need_item())
    with_item_ = std::make_shared<const Parameters>(node.parameters.with_item(*pass().item));
}

std::optional<Opening> Opening::fused_input() const {
  if (!factory_->absorbs_input(*node_)) return std::nullopt;
  return Opening(*factory_, node_->inputs.front()->effective(), {pass()});
}

void Opening::warn(const std::string& message) const {
  struct Said {};
  node_->state->get<Said>(message, [&] {  // once a run, not once a pass
    if (node_->options->log) node_->options->log(fmt::format("{}: warning: {}", node_->id, message));
    return std::make_shared<Said>();
  });
}

}  // namespace headrace
