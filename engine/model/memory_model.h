#pragma once

#include "model/timing.h"

namespace headrace::model {

// The bytes that one pass over a node holds.
struct MemoryUse {
  double kept = 0;          // whatever the budget
  double ahead = 0;         // as far as the budget allows
  double passing = 0;       // only while it works on a chunk
  double side_by_side = 0;  // in its other calls meanwhile, as far as the budget allows
  bool adds_up = false;     // `passing` comes on top of what it keeps, and is not a part of that
  double at_rest = 0;       // in a branch that has been opened, and waits for its turn
  double of_others = 0;     // what it adds to the run's peak, but not to its own in a report
  double scratch = 0;       // working memory that all nodes share, so that only the largest counts
};

// The code and tables of a decoder or a parser.
inline constexpr double kDecoderBytes = 2 << 20;

// All that the model predicts of one stage, for its node to estimate its memory from.
class StageView {
 public:
  StageView(const CostGraph& graph, const std::vector<Output>& outputs, const Timing& timing, int place)
      : graph(graph), outputs(outputs), timing(timing), place(place) {}

  StageView at(int other) const { return {graph, outputs, timing, other}; }
  StageView input() const { return at(stage.inputs.front()); }

  double rate() const { return workload.elements / timing.seconds; }
  double chunk_bytes() const { return stage.chunk_elements * output.bytes; }
  // How many elements it would get ahead of its reader in a pass, given room.
  double backlog() const;
  // Whether its values lie in buffers so small that a node which stores them copies them together.
  bool has_small_buffers() const;
  // What an automatic buffer of its elements starts with, and what it grows to if they are small and quick.
  double first_value(const TunedParameter::Options& buffer) const;
  double room_for_chunks(const TunedParameter::Options& buffer) const;

  const CostGraph& graph;
  const std::vector<Output>& outputs;
  const Timing& timing;
  const int place;
  const Stage& stage = graph.stages[place];
  const Output& output = outputs[place];
  const Workload& workload = timing.stages[place];
};

// What a run holds at its fullest, in bytes.
struct Footprint {
  std::vector<double> stages;  // by place in the graph; an element on its way counts at each stage
  double total = 0;            // here each element counts once
  double unthrottled = 0;      // in shuffles, caches and batches: a run fails if this is over its budget
};

Footprint predict_footprint(const CostGraph& graph, const std::vector<Output>& outputs, const Timing& timing);

}  // namespace headrace::model
