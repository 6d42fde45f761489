#pragma once

#include "pipeline/setup.h"
#include "runtime/context.h"
#include "runtime/pass.h"
#include "runtime/stream.h"
#include "runtime/trail.h"

namespace headrace {

// What a reader asks of the pass that it opens.
struct PassRequest {
  Pass pass;
  // The reader stacks this many elements at a time. A node that can should lay them side by side in memory.
  int64_t group = 0;
};

// Opens nodes for one another; the plan implements it. Streams are cheap to make, and start when first read.
class StreamFactory {
 public:
  virtual ~StreamFactory() = default;
  virtual StreamPtr open(const NodeSetup& node, const PassRequest& request) = 0;
  virtual NodeContext context(const NodeSetup& node) = 0;
  virtual bool absorbs_input(const NodeSetup& node) const = 0;
  virtual uint64_t seed() const = 0;
};

// All that a node needs to start one pass. A stream may keep a copy.
class Opening {
 public:
  Opening(StreamFactory& factory, const NodeSetup& node, PassRequest request);

  const NodeSetup& node() const { return *node_; }
  const Parameters& parameters() const { return with_item_ ? *with_item_ : node_->parameters; }
  NodeContext context() const { return factory_->context(*node_); }
  const Pass& pass() const { return request_.pass; }
  int64_t group() const { return request_.group; }

  // What this node draws from in a pass.
  RandomKey key(const Pass& pass) const;
  uint64_t seed() const { return factory_->seed(); }
  // Where this pass leaves landmarks, and finds those of the run that it resumes. It may be null.
  TrailPtr trail(std::string_view purpose = {}) const;

  // Empty unless the pass began under other settings of this node.
  const ResumedNode& resumed() const;

  StreamPtr input(size_t index = 0) const { return factory_->open(*node_->inputs[index], {pass()}); }
  StreamPtr input(const PassRequest& request) const {
    return factory_->open(*node_->inputs.front(), request);
  }
  StreamPtr branch(const Pass& pass) const { return factory_->open(*node_->branch, {pass}); }
  // That of a node further upstream, to ask it something.
  Opening upstream(const NodeSetup& node, Pass pass) const { return {*factory_, node, {std::move(pass)}}; }
  // The input's own opening, where the plan has left its work to this node.
  std::optional<Opening> fused_input() const;

  void warn(const std::string& message) const;

 private:
  StreamFactory* factory_;
  const NodeSetup* node_;
  PassRequest request_;
  std::shared_ptr<const Parameters> with_item_;
};

}  // namespace headrace
