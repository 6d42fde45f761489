#pragma once

#include "pipeline/running/stream_context.h"

namespace headrace {

// Runs the start of a pipeline for a look at its elements or its costs, and leaves no trace: it prints
// nothing, fills no cache and uses no GPU. It works on copies of the nodes, so a real run can still follow.
// Its streams must be destroyed first.
class DryRun : public StreamFactory {
 public:
  struct Options {
    bool parallel = false;        // otherwise all work is done on the reader's thread
    bool in_chunks = true;        // otherwise one element moves at a time
    std::set<NodeRole> left_out;  // nodes that are to pass their input on
    uint64_t seed = 0;
    bool names_samples = false;  // see Origins::samples()
    bool seeks = false;          // a pass leaves seek points for the later ones
  };

  // For `last` and the nodes upstream of it, which must outlive this.
  DryRun(const NodeSetup& last, Options options);

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override;
  NodeContext context(const NodeSetup& node) override { return {&run_, places_.at(node.id)}; }
  bool absorbs_input(const NodeSetup& /*node*/) const override { return false; }
  uint64_t seed() const override { return options_.seed; }
  const FieldSet& unread_fields(const NodeSetup& node) const override { return unread_.at(node.id); }

  // Shows `enough` the last node's elements in an epoch, from position `first`, until it returns true.
  // Returns whether the epoch ended first. Throws Error for a failed element, and Cancelled.
  bool read(const std::function<bool(const Chunk&)>& enough, const std::stop_token& stop, int64_t epoch = 0,
            int64_t first = 0, int64_t most_at_once = kMaxChunkElements);

  // The copy that runs in place of a node.
  const NodeSetup& copy_of(const NodeSetup& node) const { return copies_[places_.at(node.id)]; }
  Profile& profile() { return profile_; }
  // For memory that belongs to none of the nodes.
  MemoryAccount readers_account() const { return {run_.ledger.get(), static_cast<int>(copies_.size())}; }

 private:
  const Options options_;
  const std::map<std::string, FieldSet> unread_;
  Profile profile_;
  SeekIndexStore seek_indexes_;
  RunContext run_;
  std::map<std::string, int> places_;
  std::vector<NodeSetup> copies_;
};

// A copy of a node that logs nothing and shares no run's state with it, with some parameters changed.
NodeSetup variant_of(const NodeSetup& node, const Settings& changes);

struct FirstElementsOptions {
  Pass pass;  // with an item, for a node that depends on one
  bool keeps_skips = false;
};

// For a check that needs real elements like those of `node`: shows them one at a time until `enough` says so.
// Nodes that only reorder, drop or store elements are left out, so it is quick. Failed elements are passed
// over, and the first one's problem is returned. Throws Error and Cancelled.
std::optional<Problem> show_first_elements(const NodeSetup& node,
                                           const std::function<bool(const Chunk&)>& enough,
                                           const FirstElementsOptions& options = {});

// Runs `look`, and cancels it quietly once that time is up. Returns whether it finished.
bool within_seconds(double seconds, const std::function<void()>& look);

}  // namespace headrace
