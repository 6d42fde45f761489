#pragma once

#include "core/data/chunk.h"
#include "function/graph/graph.h"

// A graph made ready to run: its values have numbered slots, and it is known when each is last needed.
namespace headrace::fn {

// map_fn repeats a captured value up to this size for each row; a larger one is shared by one element's rows.
inline constexpr int64_t kSmallCaptureBytes = 256;

struct Operand {
  int slot = -1;
  std::shared_ptr<const Column> constant;  // instead of a slot
  bool last_use = false;
};

struct Block;

struct Step {
  const Node* node = nullptr;
  Traits traits;
  std::vector<Operand> inputs;  // the node's, then what its regions capture
  std::vector<int> outputs;     // slots
  std::vector<TensorType> output_types;
  std::vector<int> results;  // for each output, the block's result that it is, or -1
  std::vector<Block> blocks;
  std::vector<size_t> shaping_inputs;  // see Operation::shape_depends_on
  int overwritten = -1;                // an input whose memory the result may take, if nothing shares it
  bool slow = false;                   // slow enough to be worth running on another core
};

// A region. Its first slots hold what its node captures, and the next its parameters.
struct Block {
  size_t slots = 0;
  std::vector<bool> reads_argument;  // by slot, for the captures and parameters
  std::vector<Step> steps;
  std::vector<Operand> results;
  std::vector<TensorType> result_types;
  Traits traits;

  int64_t peak_bytes = 0;  // of one row's intermediate values, without those of unknown size
  bool has_unknown_sizes = false;
  bool is_unbounded = false;  // see Program::scratch_bytes
  int64_t tile = 1;           // how many rows to run at once
  bool has_parallel_steps = false;
  int reused_buffers = 0;
};

// The graph must outlive the plan.
Block plan(const Graph& graph, bool optimize);

}  // namespace headrace::fn
