#pragma once

#include <deque>
#include <map>
#include <set>

#include "function/graph/options.h"
#include "function/trace/value.h"

namespace headrace::fn {

// Appends nodes to the graph being traced.
class Builder {
 public:
  explicit Builder(const FunctionOptions& options) : options_(options), open_(1) {}

  const FunctionOptions& options() const { return options_; }
  TensorType type(ValueId value) const { return graph_.types[value]; }
  // For messages: "uint8[?,?,3]", "the number 3", "a dict".
  std::string describe(const Value& value) const;

  ValueId constant(const Tensor& tensor);
  // Asks the operation for its result's type, and so may throw Error.
  ValueId emit(OperationPtr operation, std::vector<ValueId> inputs);
  template <typename T, typename... Settings>
  ValueId emit(std::vector<ValueId> inputs, Settings&&... settings) {
    return emit(make_operation<T>(std::forward<Settings>(settings)...), std::move(inputs));
  }
  void emit_effect(OperationPtr operation, std::vector<ValueId> inputs);

  // Names the draws of one call of a random built-in. It counts the calls of that name in the order traced,
  // so no later rewrite of the graph can change them.
  uint64_t new_random_stream(std::string_view builtin);
  // Counts work done while tracing, and throws Error when there has been too much.
  void spend(int64_t steps);
  // Reported by `check`, `run` and the designer, at the current position.
  void warn(std::string code, std::string message);

  // For control flow: nodes go to the region opened last.
  void open_region(Region region = {});
  Region close_region();
  ValueId add_value(const TensorType& type) { return graph_.add_value(type); }
  ValueId next_value() const { return static_cast<ValueId>(graph_.types.size()); }
  void add_node(Node node);
  Graph finish(std::vector<ValueId> parameters, std::vector<ValueId> results);

  // What tracing has done besides adding nodes. A loop's body is traced again until its types settle, and
  // this is put back each time.
  struct Notes {
    std::map<std::string, uint64_t, std::less<>> random_calls;
    std::vector<Problem> warnings;
    std::vector<std::string> printed;
    std::set<ValueId> measured;  // those whose shape was read
  };
  Notes notes;
  // The values computed from decoded video, in which four axes are a clip and not a batch.
  std::set<ValueId> from_video;
  std::map<ValueId, ValueId> paths;   // of what read_file gives
  std::map<ValueId, ValueId> photos;  // the file of each image that decode_image has turned upright
  TextPosition position;              // of the expression being traced
  int shared_line = 0;                // the same within the pipeline's `functions`, or 0

 private:
  void load_bytes(std::vector<ValueId>& inputs);

  const FunctionOptions& options_;
  Graph graph_;
  std::deque<Region> open_;
  std::vector<bool> computed_;  // by ValueId: made by an operation, so never a deferred file
  int64_t node_count_ = 0;
  int64_t steps_ = 0;
};

}  // namespace headrace::fn
