// Branches, loops and map_fn across many rows.
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "function/run/executor.h"

namespace headrace::fn {
namespace {

// The condition, if it is the same in every row.
std::optional<bool> uniform_value(const Column& condition) {
  if (!condition.is_dense()) return std::nullopt;
  const auto* flags = reinterpret_cast<const bool*>(condition.dense().data());
  if (std::memchr(flags, flags[0] ? 0 : 1, condition.size()) != nullptr) return std::nullopt;
  return flags[0];
}

// The rows where the condition holds, and the others.
std::array<RowList, 2> split_rows(const Column& condition, int64_t count) {
  const Tensor dense = stacked(condition, count, {DType::Bool, {}});
  const auto* flags = reinterpret_cast<const uint8_t*>(dense.data());
  std::array<RowList, 2> sides{RowList(count), RowList(count)};
  int64_t yes = 0;
  for (int64_t row = 0; row < count; ++row) {  // without a branch, since a coin toss cannot be predicted
    sides[0][yes] = row;
    sides[1][row - yes] = row;
    yes += flags[row];
  }
  sides[0].resize(yes);
  sides[1].resize(count - yes);
  return sides;
}

template <typename T>
std::vector<T> picked(const std::vector<T>& all, const RowList& rows) {
  std::vector<T> result(rows.size());
  std::transform(rows.begin(), rows.end(), result.begin(), [&](int64_t row) { return all[row]; });
  return result;
}

void append_failures(Failures& all, Failures& part, const RowList& origins) {
  for (Failure& failure : part) all.push_back({origins[failure.row], std::move(failure.problem)});
}

}  // namespace

Failures Executor::run_if(const Step& step, Frame& frame) const {
  const size_t captures = step.inputs.size() - 1;
  if (const std::optional<bool> taken = uniform_value(frame[step.inputs[0]])) {
    const Block& block = step.blocks[*taken ? 0 : 1];
    Rows rows{.count = frame.count};
    rows.values.reserve(block.slots);
    for (size_t i = 0; i < captures; ++i)
      rows.values.push_back(block.reads_argument[i] ? frame.take(step.inputs[i + 1]) : Column());
    if (block.traits.random) rows.identities = frame.identities;
    std::vector<Tensor> destinations(frame.destinations.empty() ? 0 : step.outputs.size());
    for (size_t i = 0; i < destinations.size(); ++i) {
      if (const Tensor* destination = frame.destination(step, i)) destinations[i] = *destination;
    }
    Outcome outcome = run_block(block, std::move(rows), destinations);
    for (size_t i = 0; i < step.outputs.size(); ++i)
      frame.values[step.outputs[i]] = std::move(outcome.results[i]);
    return std::move(outcome.failures);
  }

  std::vector<ColumnBuilder> outputs;
  outputs.reserve(step.outputs.size());
  for (size_t i = 0; i < step.outputs.size(); ++i)
    outputs.emplace_back(frame.count, step.output_types[i], frame.destination(step, i));
  const std::array<RowList, 2> sides = split_rows(frame[step.inputs[0]], frame.count);
  Failures failures;
  for (size_t side = 0; side < 2; ++side) {
    const Block& block = step.blocks[side];
    const RowList& chosen = sides[side];
    if (chosen.empty()) continue;
    if (block.steps.empty()) {  // as when there is no else
      for (size_t i = 0; i < outputs.size(); ++i) {
        const Operand& result = block.results[i];
        outputs[i].keep(chosen, frame[result.constant ? result : step.inputs[result.slot + 1]]);
      }
      continue;
    }
    Rows rows{.count = std::ssize(chosen)};
    rows.values.reserve(block.slots);
    for (size_t i = 0; i < captures; ++i)
      rows.values.push_back(block.reads_argument[i] ? select_rows(frame[step.inputs[i + 1]], chosen)
                                                    : Column());
    if (block.traits.random) rows.identities = picked(frame.identities, chosen);
    Outcome outcome = run_block(block, std::move(rows));
    for (size_t i = 0; i < outputs.size() && outcome.failures.size() < chosen.size(); ++i)
      outputs[i].put(chosen, std::move(outcome.results[i]));
    append_failures(failures, outcome.failures, chosen);
  }
  for (size_t i = 0; i < outputs.size(); ++i) frame.values[step.outputs[i]] = outputs[i].finish();
  sort_by_row(failures);
  return failures;
}

// All the rows that are still looping take each pass together.
Failures Executor::run_loop(const Step& step, Frame& frame) const {
  const Block& body = step.blocks[0];
  const size_t carried = step.outputs.size();
  std::vector<ColumnBuilder> outputs;
  outputs.reserve(carried);
  for (size_t i = 0; i < carried; ++i) outputs.emplace_back(frame.count, step.output_types[i]);

  // The values are in the order of the step's inputs: the condition, what is carried, and what is captured.
  Rows looping{.count = frame.count};
  for (const Operand& input : step.inputs) looping.values.push_back(frame.take(input));
  if (body.traits.random) looping.identities = frame.identities;
  RowList origins(frame.count);
  std::iota(origins.begin(), origins.end(), 0);
  const auto keep = [&](const RowList& kept) {
    if (!kept.empty()) keep_rows(looping, kept);
    origins = picked(origins, kept);
    return !kept.empty();
  };

  Failures failures;
  for (uint64_t pass = 0;; ++pass) {
    if (uniform_value(looping.values[0]) != true) {
      const std::array<RowList, 2> sides = split_rows(looping.values[0], looping.count);
      const RowList finished = picked(origins, sides[1]);
      for (size_t i = 0; i < carried && !finished.empty(); ++i) {
        Column& value = looping.values[i + 1];
        outputs[i].put(finished, sides[0].empty() ? std::move(value) : select_rows(value, sides[1]));
      }
      if (!keep(sides[0])) break;
    }

    Rows rows{.count = looping.count};
    rows.values.reserve(body.slots);
    const auto first_capture = looping.values.begin() + 1 + static_cast<ptrdiff_t>(carried);
    rows.values.assign(first_capture, looping.values.end());
    std::move(looping.values.begin() + 1, first_capture, std::back_inserter(rows.values));
    rows.identities.reserve(looping.identities.size());
    for (const RowIdentity& identity : looping.identities) rows.identities.push_back(identity.inside(pass));

    Outcome outcome = run_block(body, std::move(rows));
    std::move(outcome.results.begin(), outcome.results.end(), looping.values.begin());
    if (outcome.failures.empty()) continue;
    const RowList survivors = surviving_rows(looping.count, outcome.failures);
    append_failures(failures, outcome.failures, origins);
    if (!keep(survivors)) break;
  }
  for (size_t i = 0; i < carried; ++i) frame.values[step.outputs[i]] = outputs[i].finish();
  sort_by_row(failures);
  return failures;
}

Failures Executor::run_map_rows(const Step& step, Frame& frame) const {
  const Block& body = step.blocks[0];
  const Column& input = frame[step.inputs[0]];
  const auto is_known = [](const TensorType& type) { return type.shape.is_known(); };
  const auto is_cheap_to_repeat = [&](const Operand& capture) {
    const Column& column = frame[capture];
    return column.size() == 1 || (column.is_dense() && column.dense().row_bytes() <= kSmallCaptureBytes);
  };
  // Short elements fill a tile together, unless their results might not stack.
  const bool together = input.is_dense() && input.size() == frame.count &&
                        input.dense().shape()[1] < body.tile &&
                        std::all_of(step.inputs.begin() + 1, step.inputs.end(), is_cheap_to_repeat) &&
                        std::all_of(body.result_types.begin(), body.result_types.end(), is_known);
  const int64_t group = together ? frame.count : 1;

  std::vector<ColumnBuilder> outputs;
  outputs.reserve(step.outputs.size());
  for (size_t i = 0; i < step.outputs.size(); ++i)
    outputs.emplace_back(frame.count, step.output_types[i], frame.destination(step, i));
  Failures failures;
  std::vector<Tensor> rooms(outputs.size());
  for (int64_t first = 0; first < frame.count; first += group) {
    try {
      for (size_t i = 0; i < outputs.size(); ++i) rooms[i] = outputs[i].room(first, group);
      Outcome outcome = map_elements(step, frame, first, group, rooms);
      for (size_t i = 0; i < outcome.results.size(); ++i)
        outputs[i].put(first, group, std::move(outcome.results[i]));
      for (Failure& failure : outcome.failures)
        failures.push_back({first + failure.row, std::move(failure.problem)});
    } catch (const Error& error) {
      for (int64_t row = first; row < first + group; ++row)
        failures.push_back({row, located(error.problem, *step.node)});
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) frame.values[step.outputs[i]] = outputs[i].finish();
  return failures;
}

// The outcome has no results when every element fails.
Outcome Executor::map_elements(const Step& step, const Frame& frame, int64_t first, int64_t count,
                               Destinations destinations) const {
  const Block& body = step.blocks[0];
  const Tensor elements = slice_rows(frame[step.inputs[0]], first, count).dense();
  const int64_t length = elements.shape()[1];
  const auto flattened = [&](const Tensor& tensor) {
    return tensor.reshaped(tensor.shape().without_leading().without_leading().with_leading(count * length));
  };
  const Tensor all_rows = flattened(elements);

  const auto tile = [&](int64_t start, int64_t size) {
    Rows rows{.count = size};
    rows.values.reserve(body.slots);
    RowList owners{first + start / length};
    if (step.inputs.size() > 1 && (start + size - 1) / length != start / length) {
      for (int64_t row = start + 1; row < start + size; ++row) owners.push_back(first + row / length);
    }
    for (size_t i = 1; i < step.inputs.size(); ++i)
      rows.values.push_back(select_rows(frame[step.inputs[i]], owners));
    rows.values.emplace_back(all_rows.rows(start, size));
    for (int64_t row = start; row < start + size && body.traits.random; ++row) {
      const RowIdentity& owner = frame.identities[first + row / length];
      rows.identities.push_back(step.node->shares_draws ? owner : owner.inside(row % length));
    }
    return rows;
  };
  std::vector<Tensor> rooms;
  for (const Tensor& destination : destinations)
    rooms.push_back(destination.defined() ? flattened(destination) : Tensor());
  Outcome mapped = run_in_tiles(body, count * length, tile, rooms, count == 1);

  // An element's error is that of its first failing row.
  Outcome outcome;
  for (Failure& failure : mapped.failures) {
    const int64_t element = failure.row / length;
    if (outcome.failures.empty() || outcome.failures.back().row != element)
      outcome.failures.push_back({element, std::move(failure.problem)});
  }
  for (size_t i = 0; i < mapped.results.size() && std::ssize(outcome.failures) < count; ++i) {
    const Tensor result = stacked(mapped.results[i], count * length, body.result_types[i]);
    outcome.results.emplace_back(
        result.reshaped(result.shape().without_leading().with_leading(length).with_leading(count)));
  }
  return outcome;
}

}  // namespace headrace::fn
