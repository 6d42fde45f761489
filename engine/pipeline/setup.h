#pragma once

#include <mutex>
#include <typeindex>

#include "core/memory.h"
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
    std::shared_ptr<void>& stored = stored_[{typeid(T), key}].value;
    if (!stored) stored = std::shared_ptr<T>(make());
    return std::static_pointer_cast<T>(stored);
  }
  template <typename T>
  std::shared_ptr<T> get(const std::string& key = {}) {
    return get<T>(key, [] { return std::make_shared<T>(); });
  }

  // The same for what belongs to no one run, such as a listing, so that a dry run can use it too.
  template <typename T, typename Make>
  std::shared_ptr<T> get_shared(Make make) {
    const std::lock_guard lock(mutex_);
    stored_[{typeid(T), {}}].shared = true;
    return get<T>({}, make);
  }

  // A new state that has only what get_shared() stored.
  std::unique_ptr<NodeState> shared_part() {
    const std::lock_guard lock(mutex_);
    auto part = std::make_unique<NodeState>();
    for (const auto& entry : stored_) {
      if (entry.second.shared) part->stored_.insert(entry);
    }
    return part;
  }

 private:
  struct Stored {
    std::shared_ptr<void> value;
    bool shared = false;
  };

  std::recursive_mutex mutex_;
  std::map<std::pair<std::type_index, std::string>, Stored> stored_;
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
  // For a node in a branch, the input of each interleave that opens it. Empty unless they have all passed the
  // check.
  std::vector<const NodeSetup*> items;
  // The nodes that read it on the way to the output. They are set only during `describe`, and have no facts
  // yet.
  std::vector<const NodeSetup*> readers;
  // Counts what the check allocates and the run goes on to use, such as a listing.
  std::shared_ptr<MemoryLedger> check_ledger = std::make_shared<MemoryLedger>(1);

  const NodeTraits& traits() const { return descriptor->traits; }
  // A bypassed node plays no role.
  bool is(NodeRole role) const { return descriptor->role() == role && !bypassed(); }
  bool runs_python() const { return traits().user_code == UserCode::Python; }
  bool bypassed() const { return parameters.boolean("bypass"); }
  // Whether it is a take that goes on with an endless input each epoch.
  bool continues() const { return facts.continued_by == id; }
  // This node or, if it is bypassed, the node whose elements it passes on.
  const NodeSetup& effective() const {
    const NodeSetup* node = this;
    while (node->bypassed()) node = node->inputs.front();
    return *node;
  }

  // Calls `make(resolved)` once and keeps the result. Where the parameters come from an item, it calls it
  // each time.
  template <typename T, typename Make>
  std::shared_ptr<T> prepared(const Parameters& resolved, Make make) const {
    if (parameters.need_item()) return make(resolved);
    return state->get_shared<T>([&] { return make(resolved); });
  }
};

}  // namespace headrace
