#pragma once

#include <chrono>
#include <functional>

#include "function/graph/graph.h"

namespace headrace::fn {

struct TextTemplate;

// Runs a graph just as it was traced: one element at a time, every statement in order, nothing left out. It
// shares only the operations with Executor, and so is what tests compare that with.
class EagerInterpreter {
 public:
  // Told of each statement that has run: its line, what it computed, and its time.
  using LineWatcher =
      std::function<void(int line, const TextTemplate& text, std::span<const Tensor> values, double seconds)>;

  // Without a watcher, the lines go to `effects` if it wants them.
  EagerInterpreter(const Graph& graph, RandomKey key, Effects* effects, LineWatcher watcher = {},
                   int64_t epoch = 0);

  // Given each operation that decodes a file, in place of its running at once.
  std::function<Tensor(const Operation&, const BytesView& file, const std::function<Tensor()>& run)> decoding;

  // One element's fields from another's. No value is written over once it is made. Throws Error.
  std::vector<Tensor> run(const std::vector<Tensor>& fields, uint64_t position);

 private:
  using Values = std::vector<Tensor>;

  Values run(const Region& region, const Values& arguments, const RowIdentity& identity);
  Values run(const Node& node, Values inputs, const RowIdentity& identity);
  Values run_operation(const Node& node, Values inputs, const RowIdentity& identity);
  Values map_rows(const Node& node, const Tensor& input, const RowIdentity& identity);
  Values read(const std::vector<ValueId>& values);

  const Graph& graph_;
  RandomKey key_;
  int64_t epoch_;
  Effects* effects_;
  LineWatcher watcher_;
  Values values_;  // by ValueId
  std::vector<int> uses_;
  std::vector<int> uses_left_;
  std::vector<const Region*> owners_;
  const Region* running_ = nullptr;
  std::chrono::steady_clock::time_point line_start_;
};

}  // namespace headrace::fn
