#pragma once

#include "function/function.h"
#include "nodes/transform/gpu_map.h"
#include "pipeline/running/stream_context.h"
#include "runtime/scheduling/ordered_buffer.h"

namespace headrace {

// What a node's `fn` is compiled with.
FunctionOptions function_options(const NodeSetup& node);

// A node's `fn`, parsed once for its check and all its passes. Throws Error for bad syntax.
std::shared_ptr<Function> function_of(const NodeSetup& node);

// Traces it for the input in `facts`, where that is known, and puts in the result's signature and warnings.
void describe_function(const NodeSetup& node, NodeFacts& facts);

// The fields that its parameters take or could take, going by the inputs that it has been traced for so far.
FieldNames fields_named_by_function(const NodeSetup& node);
FieldNames fields_read_by_function(const NodeSetup& node, const FieldSet& unread);

// A node's function within one pass.
class FunctionStage {
 public:
  explicit FunctionStage(const StreamContext& context);

  const NodeContext& node() const { return node_; }

  // Not thread-safe, unlike run().
  const std::shared_ptr<const Program>& program_for(const SignaturePtr& input);

  // Tells the profile how many calls may overlap. Not thread-safe either.
  void announce(const OrderedBuffer::Limits& limits);

  // Timed and charged as this node's. Failures name it.
  std::vector<Chunk> run(const Program& program, const Chunk& input, int64_t position,
                         std::span<const Tensor> destinations) const;

 private:
  NodeContext node_;
  RandomKey key_;
  int64_t epoch_;
  std::shared_ptr<Function> function_;
  CpuShare cpu_share_;
  SignaturePtr input_;
  std::shared_ptr<const Program> program_;
  int announced_calls_ = 0;
};

}  // namespace headrace
