#pragma once

#include <mutex>
#include <typeindex>

#include "pipeline/check.h"
#include "pipeline/parameters.h"

namespace headrace {

// What a node keeps from its check to the end of its run, for all its passes: a listing, a compiled function,
// a cache. Thread-safe.
class NodeState {
 public:
  // The T stored under `key`, from `make()` the first time.
  template <typename T, typename Make>
  std::shared_ptr<T> get(const std::string& key, Make make) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& stored = stored_[{typeid(T), key}];
    if (!stored) stored = std::shared_ptr<T>(make());
    return std::static_pointer_cast<T>(stored);
  }

 private:
  std::recursive_mutex mutex_;
  std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> stored_;
};

// A checked node, as its descriptor's functions see it.
class NodeSetup {
 public:
  std::string id;
  const NodeDescriptor* descriptor;
  Parameters parameters;
  std::shared_ptr<const CheckOptions> options;
  // These are the pipeline's other nodes, which CheckedPipeline keeps alive.
  std::vector<const NodeSetup*> inputs;
  const NodeSetup* branch = nullptr;
  NodeFacts facts;
  std::unique_ptr<NodeState> state = std::make_unique<NodeState>();
  // In a branch: the input of each interleave that opens it. Empty unless they have all passed the check.
  std::vector<const NodeSetup*> items;
  // Only while it is being described: the nodes that read it on the way to the output. They have no facts
  // yet.
  std::vector<const NodeSetup*> readers;

  bool bypassed() const { return parameters.boolean("bypass"); }
  // Whether it is a take that goes on with an endless input each epoch.
  bool continues() const { return facts.continued_by == id; }
  // Itself, or if it is bypassed the node whose elements it passes on.
  const NodeSetup& effective() const {
    const NodeSetup* node = this;
    while (node->bypassed()) node = node->inputs.front();
    return *node;
  }

  // What `make(parameters)` gives, made once; or afresh each time where the parameters come from an item.
  template <typename T, typename Make>
  std::shared_ptr<T> prepared(const Parameters& resolved, Make make) const {
    if (parameters.need_item()) return make(resolved);
    return state->get<T>("", [&] { return make(resolved); });
  }
};

}  // namespace headrace
