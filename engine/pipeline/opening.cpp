#include "pipeline/opening.h"

#include "runtime/trail_book.h"

namespace headrace {

Opening::Opening(StreamFactory& factory, const NodeSetup& node, PassRequest request)
    : factory_(&factory), node_(&node), request_(std::move(request)) {
  if (node.parameters.need_item())
    with_item_ = std::make_shared<const Parameters>(node.parameters.with_item(*pass().item));
}

RandomKey Opening::key(const Pass& pass) const {
  const RandomKey key = pass.key(seed(), node_->id);
  return node_->facts.shard_label == 0 ? key : key.derive(node_->facts.shard_label);
}

TrailPtr Opening::trail(std::string_view purpose) const {
  TrailBook* book = pass().spans_epochs ? context().run->lasting_trails : context().run->trails;
  return book != nullptr ? book->open(key(pass()).derive(purpose).bits()) : nullptr;
}

const ResumedNode& Opening::resumed() const {
  static const ResumedNode kUnchanged;
  if (!pass().resumed) return kUnchanged;
  const auto found = pass().resumed->find(node_->id);
  return found == pass().resumed->end() ? kUnchanged : found->second;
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
