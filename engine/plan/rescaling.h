#pragma once

#include "plan/checkpoint.h"
#include "plan/plan.h"

namespace headrace {

// Resumes a checkpoint on another rank, with another number of ranks, or with another batch size. Steps and
// positions keep their numbers. A shard or batch whose size has changed is only told where in its input it
// now stands, which can be worked out where the nodes after it give one element for each.
class Rescaling {
 public:
  // It makes `saved` agree with `now` in those settings, so that only other differences are left.
  Rescaling(std::vector<FingerprintEntry>& saved, const std::vector<FingerprintEntry>& now, const Plan& plan,
            OtherRanks ranks);

  // Throws an Error that names the node in the way.
  Progress applied_to(Progress progress) const;

 private:
  struct Setting {
    int64_t inputs_each = 1;  // ranks, or the batch size
    int64_t index = 0;
    std::string way;  // of a shard: empty, or "by files"
    RemainderPolicy remainder = RemainderPolicy::Off;
  };
  struct Change {
    Setting before;
    Setting now;
  };

  static Setting shard_in(const std::vector<FingerprintEntry>& fingerprint, const std::string& id);
  bool spans_epochs(const NodeSetup& node) const;
  void carry_over(std::set<const NodeSetup*> changed, Progress& progress) const;
  [[noreturn]] void refuse(const NodeSetup& changed, const NodeSetup& in_the_way) const;

  const Plan& plan_;
  std::map<const NodeSetup*, Change> nodes_;  // every shard and batch
};

}  // namespace headrace
