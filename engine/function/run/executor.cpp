#include "function/run/executor.h"

#include <algorithm>

#include "core/work.h"

namespace headrace::fn {
namespace {

// Room for a step's input pointers, which is on the stack for all but the widest.
class InputPointers {
 public:
  explicit InputPointers(size_t count)
      : many_(count > std::size(few_) ? count : 0), all(many_.empty() ? few_ : many_.data(), count) {}

 private:
  const Tensor* few_[12];
  std::vector<const Tensor*> many_;

 public:
  const std::span<const Tensor*> all;
};

Failures fail_all(int64_t rows, const Problem& problem) {
  Failures failures;
  for (int64_t row = 0; row < rows; ++row) failures.push_back({row, problem});
  return failures;
}

}  // namespace

Problem located(Problem problem, const Node& node) {
  if (!problem.in_parameter.known()) problem.in_parameter = node.position;
  return problem;
}

RowList surviving_rows(int64_t count, const Failures& failures) {
  RowList rows;
  rows.reserve(count);
  auto failure = failures.begin();
  for (int64_t row = 0; row < count; ++row) {
    if (failure != failures.end() && failure->row == row) {
      ++failure;
    } else {
      rows.push_back(row);
    }
  }
  return rows;
}

void keep_rows(Rows& rows, const RowList& kept) {
  for (Column& value : rows.values) {
    if (value.size() > 1) value = select_rows(value, kept);
  }
  if (!rows.identities.empty()) {
    for (size_t i = 0; i < kept.size(); ++i) rows.identities[i] = rows.identities[kept[i]];
    rows.identities.resize(kept.size());
  }
  rows.count = std::ssize(kept);
}

void sort_by_row(Failures& failures) {
  std::sort(failures.begin(), failures.end(),
            [](const Failure& a, const Failure& b) { return a.row < b.row; });
}

Column Executor::Frame::take(const Operand& operand) {
  return operand.last_use && !concurrent ? std::exchange(values[operand.slot], {}) : (*this)[operand];
}

const Tensor* Executor::Frame::destination(const Step& step, size_t output) const {
  const int result = step.results[output];
  return result >= 0 && !destinations.empty() && destinations[result].defined() ? &destinations[result]
                                                                                : nullptr;
}

Outcome Executor::run_in_tiles(const Block& block, int64_t count,
                               const std::function<Rows(int64_t, int64_t)>& tile, Destinations destinations,
                               bool stops_at_failure, const std::vector<bool>& skipped) const {
  const size_t results = block.results.size();
  const auto is_wanted = [&](size_t result) { return skipped.empty() || !skipped[result]; };
  std::vector<ColumnBuilder> builders;
  builders.reserve(results);
  for (size_t i = 0; i < results; ++i) {
    builders.emplace_back(count, block.result_types[i],
                          !destinations.empty() && destinations[i].defined() ? &destinations[i] : nullptr);
  }

  Outcome outcome;
  const int64_t tiles = (count + block.tile - 1) / block.tile;
  std::vector<Tensor> rooms(tiles > 1 ? results : 0);
  for (int64_t index = 0, first = 0; index < tiles; ++index) {
    const int64_t size = (count - first) / (tiles - index);
    Outcome part;
    try {
      for (size_t i = 0; i < rooms.size(); ++i) {
        if (is_wanted(i)) rooms[i] = builders[i].room(first, size);
      }
      part = run_block(block, tile(first, size), tiles > 1 ? rooms : destinations);
      for (size_t i = 0; i < results && std::ssize(part.failures) < size; ++i) {
        if (is_wanted(i)) builders[i].put(first, size, std::move(part.results[i]));
      }
    } catch (const Error& error) {  // out of memory between steps
      part.failures = fail_all(size, error.problem);
    }
    for (Failure& failure : part.failures)
      outcome.failures.push_back({first + failure.row, std::move(failure.problem)});
    if (stops_at_failure && !outcome.failures.empty()) return outcome;
    first += size;
  }
  outcome.results.reserve(results);
  for (size_t i = 0; i < results; ++i)
    outcome.results.push_back(is_wanted(i) ? builders[i].finish() : Column());
  return outcome;
}

Outcome Executor::run_block(const Block& block, Rows rows, Destinations destinations) const {
  throw_if_cancelled();
  const int64_t count = rows.count;
  Frame frame{std::move(rows), destinations};
  frame.values.resize(block.slots);
  Outcome outcome;
  RowList origins;  // of the rows that are left, once some have failed

  if (count == 1 && spare_cores_ && block.has_parallel_steps) {
    outcome.failures = run_side_by_side(block, frame);
  } else {
    for (const Step& step : block.steps) {
      Failures failures = run_step(step, frame);
      for (const Operand& input : step.inputs) {
        if (input.last_use) frame.values[input.slot] = {};
      }
      if (failures.empty()) continue;
      RowList kept = surviving_rows(frame.count, failures);
      for (Failure& failure : failures) {
        outcome.failures.push_back(
            {origins.empty() ? failure.row : origins[failure.row], std::move(failure.problem)});
      }
      sort_by_row(outcome.failures);
      if (kept.empty()) break;
      keep_rows(frame, kept);
      frame.destinations = {};
      origins = surviving_rows(count, outcome.failures);
    }
  }

  outcome.results.resize(block.results.size());
  for (size_t i = 0; i < block.results.size() && std::ssize(outcome.failures) < count; ++i) {
    outcome.results[i] = frame.take(block.results[i]);
    if (origins.empty() || outcome.results[i].size() == 0) continue;
    ColumnBuilder spread(count, block.result_types[i]);
    spread.put(origins, std::move(outcome.results[i]));
    outcome.results[i] = spread.finish();
  }
  return outcome;
}

Failures Executor::run_step(const Step& step, Frame& frame) const {
  try {
    switch (step.node->kind) {
      case NodeKind::If:
        return run_if(step, frame);
      case NodeKind::Loop:
        return run_loop(step, frame);
      case NodeKind::MapRows:
        return run_map_rows(step, frame);
      default:
        return run_operation(step, frame);
    }
  } catch (const Error& error) {
    return fail_all(frame.count, located(error.problem, *step.node));
  }
}

Failures Executor::run_operation(const Step& step, Frame& frame) const {
  InputPointers inputs(step.inputs.size());
  bool shared = !step.traits.random && !step.traits.effect;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Column& column = frame[step.inputs[i]];
    if (!column.is_dense()) return run_uneven(step, frame);
    inputs.all[i] = &column.dense();
    shared &= column.size() == 1;
  }
  Invocation call{.rows = shared ? 1 : frame.count,
                  .key = key_,
                  .identities = frame.identities.data(),
                  .effects = effects_,
                  .epoch = epoch_};
  const auto varies = [&](size_t input) { return inputs.all[input]->shape()[0] > 1; };
  if (call.rows > 1 && (step.traits.by_row || step.node->operation->needs_single_rows(inputs.all) ||
                        std::any_of(step.shaping_inputs.begin(), step.shaping_inputs.end(), varies))) {
    return run_uneven(step, frame);
  }

  if (!step.outputs.empty()) call.destination = frame.destination(step, 0);
  if (call.destination == nullptr && step.overwritten >= 0 && !frame.concurrent &&
      inputs.all[step.overwritten]->owner().use_count() == 1) {
    call.destination = inputs.all[step.overwritten];
  }
  try {
    Tensor result = step.node->operation->evaluate(inputs.all, call);
    if (!step.outputs.empty()) frame.values[step.outputs[0]] = Column(std::move(result));
    return {};
  } catch (const Error&) {
    if (call.rows == 1) throw;
  }
  return run_row_by_row(step, frame);
}

Failures Executor::run_uneven(const Step& step, Frame& frame) const {
  if (!step.traits.ragged || frame.count == 1) return run_row_by_row(step, frame);
  std::vector<const Column*> inputs;
  inputs.reserve(step.inputs.size());
  for (const Operand& input : step.inputs) inputs.push_back(&frame[input]);
  try {
    if (std::optional<Column> result = step.node->operation->run_ragged(inputs, {.rows = frame.count})) {
      frame.values[step.outputs[0]] = std::move(*result);
      return {};
    }
  } catch (const Error&) {  // the rows that fail are found below
  }
  return run_row_by_row(step, frame);
}

Failures Executor::run_row_by_row(const Step& step, Frame& frame) const {
  std::vector<Tensor> rows(step.inputs.size());
  InputPointers inputs(rows.size());
  std::optional<ColumnBuilder> builder;
  if (!step.outputs.empty()) builder.emplace(frame.count, step.output_types[0], frame.destination(step, 0));
  Failures failures;
  for (int64_t row = 0; row < frame.count; ++row) {
    throw_if_cancelled();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (row == 0 || frame[step.inputs[i]].size() > 1)
        inputs.all[i] = &(rows[i] = row_at(frame[step.inputs[i]], row));
    }
    try {
      const Tensor room = builder ? builder->room(row, 1) : Tensor();
      const Invocation call{.destination = room.defined() ? &room : nullptr,
                            .key = key_,
                            .identities = frame.identities.empty() ? nullptr : &frame.identities[row],
                            .effects = effects_,
                            .epoch = epoch_};
      Tensor result = step.node->operation->evaluate(inputs.all, call);
      if (builder) builder->put(row, 1, Column(std::move(result)));
    } catch (const Error& error) {
      failures.push_back({row, located(error.problem, *step.node)});
    }
  }
  if (builder) frame.values[step.outputs[0]] = builder->finish();
  return failures;
}

}  // namespace headrace::fn
