#include "pipeline/running/stream_context.h"

#include "pipeline/training_warnings.h"
#include "runtime/node_wrappers.h"
#include "runtime/resume/seek_index.h"

namespace headrace {

StreamContext::StreamContext(StreamFactory& factory, const NodeSetup& node, PassRequest request)
    : factory_(&factory), node_(&node), request_(std::move(request)) {
  if (node.parameters.need_item())
    with_item_ = std::make_shared<const Parameters>(node.parameters.with_item(*pass().item));
}

StreamPtr StreamContext::open() const {
  StreamPtr stream = node_->descriptor->open(*this);
  return skips_errors(*node_) && !as_positions()
             ? skipping_errors(std::move(stream), node_context(), seek_index("skips"))
             : std::move(stream);
}

RandomKey random_key_of(const NodeSetup& node, const Pass& pass, uint64_t seed) {
  const RandomKey key = pass.key(seed, node.id);
  return node.facts.shard_label == 0 ? key : key.derive(node.facts.shard_label);
}

RandomKey StreamContext::key(const Pass& pass) const { return random_key_of(*node_, pass, seed()); }

SeekIndexPtr StreamContext::seek_index(std::string_view purpose) const {
  SeekIndexStore* store = pass().spans_epochs ? run().lasting_indexes : run().seek_indexes;
  return store != nullptr ? store->open(key(pass()).derive(purpose).bits(), pass().item != nullptr) : nullptr;
}

const ResumedNode& StreamContext::resumed() const {
  static const ResumedNode kUnchanged;
  if (!pass().resumed) return kUnchanged;
  const auto found = pass().resumed->find(node_->id);
  return found == pass().resumed->end() ? kUnchanged : found->second;
}

std::optional<StreamContext> StreamContext::fused_input() const {
  if (!factory_->absorbs_input(*node_)) return std::nullopt;
  return StreamContext(*factory_, node_->inputs.front()->effective(), {pass()});
}

std::shared_ptr<TunedParameter> StreamContext::tuned(const std::string& setting,
                                                     TunedParameter::Options options) const {
  return node_->state->get<TunedParameter>(setting, [&] {
    const NodeContext node = node_context();
    options.most_bytes =
        std::min(options.most_bytes, policy::most_bytes_of_a_setting(node.run->memory_budget));
    options.cores = node.run->threads;
    return std::make_shared<TunedParameter>(options, [node, setting](int64_t value, std::string reason) {
      node.run->profile.tuned(node.index, setting, value, std::move(reason));
    });
  });
}

void StreamContext::warn(const std::string& message) const {
  struct Said {};
  node_->state->get<Said>(message, [&] {  // once a run, not once a pass
    if (node_->options->log) node_->options->log(fmt::format("{}: warning: {}", node_->id, message));
    return std::make_shared<Said>();
  });
}

}  // namespace headrace
