#pragma once

#include <unordered_map>

#include "pipeline/running/stream_context.h"
#include "plan/plan.h"

namespace headrace {

// How the output's reader gets elements that are on a GPU.
enum class GpuDelivery {
  HostCopies,
  Computed,  // where they are, once the GPU is done with them
  AtOnce,    // where they are, for a reader that orders its own work after theirs, as through DLPack
};

// Opens a plan's nodes in one run. A node's index in the profile is its index in the plan.
class PlanStreams : public StreamFactory {
 public:
  PlanStreams(const Plan& plan, RunContext& run, uint64_t seed);

  StreamPtr open_output(const PassRequest& request, GpuDelivery delivery);

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override;
  NodeContext context(const NodeSetup& node) override { return {&run_, index_.at(&node)}; }
  bool absorbs_input(const NodeSetup& node) const override { return plan_.absorbing.contains(&node); }
  uint64_t seed() const override { return seed_; }
  const FieldSet& unread_fields(const NodeSetup& node) const override { return unread_.at(node.id); }

 private:
  // For the nodes that cannot read a GPU's memory.
  class HostCopies : public StreamFactory {
   public:
    explicit HostCopies(PlanStreams& all) : all_(all) {}

    StreamPtr open(const NodeSetup& node, const PassRequest& request) override;
    NodeContext context(const NodeSetup& node) override { return all_.context(node); }
    bool absorbs_input(const NodeSetup& node) const override { return all_.absorbs_input(node); }
    uint64_t seed() const override { return all_.seed(); }
    const FieldSet& unread_fields(const NodeSetup& node) const override { return all_.unread_fields(node); }

   private:
    PlanStreams& all_;
  };

  const Plan& plan_;
  RunContext& run_;
  uint64_t seed_;
  const std::map<std::string, FieldSet> unread_;
  std::unordered_map<const NodeSetup*, int> index_;
  HostCopies host_copies_{*this};
};

}  // namespace headrace
