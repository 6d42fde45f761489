#pragma once

#include "pipeline/setup.h"
#include "runtime/resume/pass.h"
#include "runtime/resume/seek_index.h"
#include "runtime/scheduling/context.h"
#include "runtime/streams/stream.h"
#include "runtime/tuning/policy.h"

namespace headrace {

// What a reader asks of the pass that it opens.
struct PassRequest {
  Pass pass;
  // The reader stacks this many elements at a time. A node that can should lay them side by side in memory.
  int64_t group = 0;
  // A shard by files wants only every `count`th file from the `index`th, of a source that has record_files.
  std::optional<Rank> file_share;
  // The reader gives nothing until it has had the whole pass, so a cache may as well fill itself first.
  bool wants_all_first = false;
  // A data set's items are costly to make, so nodes that only move them are given their positions. The data
  // set is then opened again, to make the items at the positions that come from the last of those nodes.
  bool as_positions = false;
  const NodeSetup* positions_from = nullptr;

  // Whether the node's data set is to be opened in its place, with for_dataset().
  bool goes_to_dataset(const NodeSetup& node) const {
    return node.facts.dataset != nullptr && !node.inputs.empty() && !as_positions;
  }
  PassRequest for_dataset(const NodeSetup& last) const { return {.pass = pass, .positions_from = &last}; }
};

// Opens nodes for one another; the plan implements it. Streams are cheap to make, and start when first read.
class StreamFactory {
 public:
  virtual ~StreamFactory() = default;
  virtual StreamPtr open(const NodeSetup& node, const PassRequest& request) = 0;
  virtual NodeContext context(const NodeSetup& node) = 0;
  virtual bool absorbs_input(const NodeSetup& node) const = 0;
  virtual uint64_t seed() const = 0;
  virtual const FieldSet& unread_fields(const NodeSetup& node) const = 0;
};

// All that a node needs to start one pass. A stream may keep a copy.
class StreamContext {
 public:
  StreamContext(StreamFactory& factory, const NodeSetup& node, PassRequest request);

  const NodeSetup& node() const { return *node_; }
  const Parameters& parameters() const { return with_item_ ? *with_item_ : node_->parameters; }
  NodeContext node_context() const { return factory_->context(*node_); }
  RunContext& run() const { return *node_context().run; }
  const Pass& pass() const { return request_.pass; }
  bool wants_all_first() const { return request_.wants_all_first; }
  int64_t group() const { return request_.group; }
  const std::optional<Rank>& file_share() const { return request_.file_share; }

  // Its fields that nothing downstream looks at. A source need not read them, and may give any values
  // instead.
  const FieldSet& unread_fields() const { return factory_->unread_fields(*node_); }

  // The node's own stream, less the elements that its `on_error` skips.
  StreamPtr open() const;

  // The key of this node's random draws in a pass.
  RandomKey key(const Pass& pass) const;
  uint64_t seed() const { return factory_->seed(); }
  // Where this pass records its seek points, and finds those of the run that it resumes. It may be null.
  SeekIndexPtr seek_index(std::string_view purpose = {}) const;

  // Empty unless the pass began under other settings of this node.
  const ResumedNode& resumed() const;

  StreamPtr input(size_t index = 0) const {
    return factory_->open(*node_->inputs[index], {.pass = pass(), .as_positions = as_positions()});
  }
  StreamPtr input(PassRequest request) const {
    request.as_positions = as_positions();
    return factory_->open(*node_->inputs.front(), request);
  }
  // The input's own elements, even if this node is moving positions.
  StreamPtr input_elements(const Pass& pass) const { return factory_->open(*node_->inputs.front(), {pass}); }
  bool as_positions() const { return request_.as_positions; }
  // For a data set: the last node that moves its positions, which may be itself, and those positions.
  const NodeSetup& last_mover() const {
    return request_.positions_from != nullptr ? *request_.positions_from : *node_;
  }
  StreamPtr positions() const { return factory_->open(last_mover(), {.pass = pass(), .as_positions = true}); }
  StreamPtr branch(const Pass& pass) const { return factory_->open(*node_->branch, {pass}); }
  // The context of a node further upstream, in order to ask that node something.
  StreamContext upstream(const NodeSetup& node, Pass pass) const {
    return {*factory_, node, {std::move(pass)}};
  }
  // The input's context, if the plan has fused the input into this node.
  std::optional<StreamContext> fused_input() const;

  // The node's automatic value for `setting`. All its passes share it, and its changes go into the profile.
  // The run supplies the options that concern memory and cores.
  std::shared_ptr<TunedParameter> tuned(const std::string& setting, TunedParameter::Options options) const;

  void warn(const std::string& message) const;

 private:
  StreamFactory* factory_;
  const NodeSetup* node_;
  PassRequest request_;
  std::shared_ptr<const Parameters> with_item_;
};

// What a node's draws in that pass derive from. After a shard, each rank has its own.
RandomKey random_key_of(const NodeSetup& node, const Pass& pass, uint64_t seed);

}  // namespace headrace
