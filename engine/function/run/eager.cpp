#include "function/run/eager.h"

#include "core/work.h"
#include "function/graph/options.h"
#include "function/ops/effects.h"
#include "function/run/executor.h"

namespace headrace::fn {
namespace {

bool decodes(const Operation& operation, const std::vector<Tensor>& inputs) {
  const Traits traits = operation.traits();
  return traits.heavy && !traits.random && !traits.effect && inputs.size() == 1 &&
         inputs[0].dtype() == DType::Bytes && inputs[0].count() == 1;
}

}  // namespace

EagerInterpreter::EagerInterpreter(const Graph& graph, RandomKey key, Effects* effects, LineWatcher watcher,
                                   int64_t epoch)
    : graph_(graph),
      key_(key),
      epoch_(epoch),
      effects_(effects),
      watcher_(std::move(watcher)),
      values_(graph.types.size()),
      uses_(count_uses(graph)),
      uses_left_(uses_.size()),
      owners_(uses_.size()) {
  if (watcher_ || effects == nullptr || !effects->wants_lines()) return;
  watcher_ = [effects](int line, const TextTemplate& text, std::span<const Tensor> values, double seconds) {
    constexpr int64_t kMostValuesShown = 16;
    effects->line(line, text.filled(values, kMostValuesShown), seconds);
  };
}

std::vector<Tensor> EagerInterpreter::run(const std::vector<Tensor>& fields, uint64_t position) {
  line_start_ = std::chrono::steady_clock::now();
  return run(graph_.body, fields, {.position = position});
}

// A value is let go after its last use, unless an inner region uses it and so may do so again.
EagerInterpreter::Values EagerInterpreter::read(const std::vector<ValueId>& values) {
  Values result;
  result.reserve(values.size());
  for (const ValueId value : values) {
    const bool last = owners_[value] == running_ && --uses_left_[value] == 0;
    result.push_back(last ? std::exchange(values_[value], {}) : values_[value]);
  }
  return result;
}

EagerInterpreter::Values EagerInterpreter::run(const Region& region, const Values& arguments,
                                               const RowIdentity& identity) {
  throw_if_cancelled();
  const auto define = [&](const std::vector<ValueId>& names, const Values& values) {
    running_ = &region;
    for (size_t i = 0; i < names.size(); ++i) {
      values_[names[i]] = uses_[names[i]] > 0 ? values[i] : Tensor();
      uses_left_[names[i]] = uses_[names[i]];
      owners_[names[i]] = &region;
    }
  };
  define(region.parameters, arguments);
  for (const Node& node : region.nodes) {
    try {
      define(node.outputs, run(node, read(node.inputs), identity));
    } catch (const Error& error) {
      throw Error(located(error.problem, node));
    }
  }
  return read(region.results);
}

EagerInterpreter::Values EagerInterpreter::run(const Node& node, Values inputs, const RowIdentity& identity) {
  switch (node.kind) {
    case NodeKind::Constant:
      return {*node.constant};
    case NodeKind::Operation:
      return run_operation(node, std::move(inputs), identity);
    case NodeKind::If:
      return run(node.regions[inputs[0].values<bool>()[0] ? 0 : 1], {}, identity);
    case NodeKind::MapRows:
      return map_rows(node, inputs[0], identity);
    case NodeKind::Loop:
      break;
  }
  for (uint64_t pass = 0;; ++pass) {
    const bool again = inputs[0].values<bool>()[0];
    inputs.erase(inputs.begin());
    if (!again) return inputs;
    inputs = run(node.regions[0], inputs, identity.inside(pass));
  }
}

EagerInterpreter::Values EagerInterpreter::run_operation(const Node& node, Values inputs,
                                                         const RowIdentity& identity) {
  if (const auto* end = watcher_ ? node.as<LineEnd>() : nullptr) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - line_start_;
    watcher_(node.position.line, end->text, inputs, elapsed.count());
    line_start_ = std::chrono::steady_clock::now();
    return {};
  }
  std::vector<const Tensor*> pointers;
  for (Tensor& input : inputs) pointers.push_back(&(input = input.reshaped(input.shape().with_leading(1))));
  const auto evaluate = [&] {
    return node.operation->evaluate(
        pointers, {.key = key_, .identities = &identity, .effects = effects_, .epoch = epoch_});
  };
  const Tensor result = decoding && decodes(*node.operation, inputs)
                            ? decoding(*node.operation, inputs[0].values<BytesView>()[0], evaluate)
                            : evaluate();
  return node.outputs.empty() ? Values() : Values{result.row(0)};
}

EagerInterpreter::Values EagerInterpreter::map_rows(const Node& node, const Tensor& input,
                                                    const RowIdentity& identity) {
  const Region& body = node.regions[0];
  const int64_t rows = input.shape()[0];
  std::vector<Values> columns(body.results.size());
  for (int64_t row = 0; row < rows; ++row) {
    Values results = run(body, {input.row(row)}, node.shares_draws ? identity : identity.inside(row));
    for (size_t i = 0; i < results.size(); ++i) columns[i].push_back(std::move(results[i]));
  }
  Values outputs;
  for (size_t i = 0; i < columns.size(); ++i)
    outputs.push_back(stacked(Column(std::move(columns[i])), rows, graph_.types[body.results[i]]));
  return outputs;
}

}  // namespace headrace::fn
