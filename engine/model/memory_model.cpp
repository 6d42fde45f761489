#include "model/memory_model.h"

#include <algorithm>
#include <cmath>

#include "runtime/storage/footprint.h"

namespace headrace::model {
namespace {

// What a process grows by besides its buffers: stacks, and the pages of code that it touches.
constexpr double kProcessBytes = 512 << 10;

class MemoryPredictor {
 public:
  MemoryPredictor(const CostGraph& graph, const std::vector<Output>& outputs, const Timing& timing)
      : graph_(graph),
        outputs_(outputs),
        timing_(timing),
        copies_(graph.stages.size()),
        passes_(copies_),
        opened_early_(copies_) {}

  Footprint weigh() {
    Footprint footprint{.stages = std::vector<double>(graph_.stages.size())};
    const std::vector<int> order = graph_.order();
    copies_[graph_.output] = passes_[graph_.output] = 1;
    double read_ahead = 0;
    double passing = 0;
    double scratch = 0;
    double prepared = 0;
    for (auto place = order.rbegin(); place != order.rend(); ++place) {
      const Stage& stage = graph_.stages[*place];
      count_copies(stage, *place);
      if (timing_.stages[*place].passes == 0 && stage.role() != NodeRole::Map) continue;
      const MemoryUse holding = stage.descriptor->traits.memory(StageView(graph_, outputs_, timing_, *place));
      prepared += stage.prepared_bytes;
      const double copies = stage.role() == NodeRole::Cache ? passes_[*place] : copies_[*place];
      const double ahead = copies * holding.ahead + opened_early_[*place] * holding.at_rest;
      const double held = copies * holding.kept + ahead;
      const double in_hand = holding.passing * (overlapped_.contains(*place) ? copies_[*place] : 1);
      const double least = copies * holding.kept + in_hand;
      const double most = holding.side_by_side + (holding.adds_up ? held + in_hand : std::max(held, in_hand));
      footprint.stages[*place] = stage.prepared_bytes + std::min(most, std::max(least, graph_.memory_budget));
      scratch = std::max(scratch, holding.scratch);
      footprint.unthrottled += copies * holding.kept;
      read_ahead += ahead + holding.side_by_side + copies * holding.of_others;
      passing = std::max(passing, in_hand);
    }
    const double room = std::max(0.0, graph_.memory_budget - footprint.unthrottled - prepared - passing);
    footprint.total =
        kProcessBytes + prepared + footprint.unthrottled + std::min(read_ahead + scratch, room) + passing;
    return footprint;
  }

 private:
  bool may_open_early(int place) const {
    const Stage& stage = graph_.stages[place];
    return stage.descriptor->may_open_early() &&
           (stage.inputs.empty() || may_open_early(stage.inputs.front()));
  }

  // How many passes over each input are open at once, and how many different ones there are.
  void count_copies(const Stage& stage, int place) {
    for (const int input : stage.inputs) {
      copies_[input] += copies_[place];
      opened_early_[input] += opened_early_[place];
      passes_[input] = std::max(passes_[input], passes_[place]);
    }
    if (overlapped_.contains(place)) overlapped_.insert(stage.inputs.begin(), stage.inputs.end());
    if (stage.branch < 0) return;
    if (stage.calls != 1) overlapped_.insert(stage.branch);
    const Output& items = outputs_[stage.inputs.front()];
    copies_[stage.branch] += copies_[place] * std::min(stage.size, items.count);
    if (stage.calls != 1 && may_open_early(stage.branch))
      opened_early_[stage.branch] += copies_[place] * std::clamp(items.count - stage.size, 0.0, stage.size);
    passes_[stage.branch] = passes_[place] * items.distinct_count;
  }

  const CostGraph& graph_;
  const std::vector<Output>& outputs_;
  const Timing& timing_;
  std::vector<double> copies_;
  std::vector<double> passes_;
  std::vector<double> opened_early_;  // passes in the next cycle of an interleave
  std::set<int> overlapped_;          // in the branches of a parallel interleave
};

}  // namespace

double StageView::backlog() const {
  const double lead = 1 - workload.unhindered_seconds / std::max(timing.seconds, 1e-9);
  return workload.longest_pass * std::max(0.0, lead - 0.02);
}

bool StageView::has_small_buffers() const {
  const bool fills_buffers = stage.role() == NodeRole::Map;
  return std::max(output.loaded_bytes, fills_buffers ? chunk_bytes() : 0) < kSmallestSharedBuffer;
}

double StageView::first_value(const TunedParameter::Options& buffer) const {
  return static_cast<double>(buffer.first_value(whole_bytes(output.bytes)));
}

double StageView::room_for_chunks(const TunedParameter::Options& buffer) const {
  return static_cast<double>(buffer.room_for_chunks(rate(), whole_bytes(output.bytes)));
}

Footprint predict_footprint(const CostGraph& graph, const std::vector<Output>& outputs,
                            const Timing& timing) {
  return MemoryPredictor(graph, outputs, timing).weigh();
}

}  // namespace headrace::model
