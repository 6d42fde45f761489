#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "core/work.h"
#include "function/run/executor.h"

namespace headrace::fn {

// Runs the steps in waves: the quick ones that are ready at once, then the slow ones that are ready together.
// No step overtakes an effect, and the earliest failing step gives the error, so the outcome is that of
// running them in order.
Failures Executor::run_side_by_side(const Block& block, Frame& frame) const {
  std::vector<Failures> failures(block.steps.size());
  std::vector<bool> done(block.steps.size());
  std::vector<bool> filled(block.slots);
  std::fill_n(filled.begin(), block.reads_argument.size(), true);
  std::vector<int> readers(block.slots);
  const auto count_readers = [&](const std::vector<Operand>& operands, int change) {
    for (const Operand& operand : operands) {
      if (operand.constant) continue;
      readers[operand.slot] += change;
      if (readers[operand.slot] == 0) frame.values[operand.slot] = {};
    }
  };
  count_readers(block.results, 1);
  for (const Step& step : block.steps) count_readers(step.inputs, 1);

  size_t end = block.steps.size();  // the earliest failure so far
  const auto finish = [&](size_t index) {
    done[index] = true;
    if (!failures[index].empty()) end = std::min(end, index);
    for (const int slot : block.steps[index].outputs) filled[slot] = true;
    count_readers(block.steps[index].inputs, -1);
  };

  // A wave is no wider than the cores, which also bounds how many results are computed ahead of their use.
  const size_t width = tbb::this_task_arena::max_concurrency();
  const WorkContext context = current_work();
  frame.concurrent = true;
  for (size_t first = 0; first < end;
       first = std::find(done.begin() + static_cast<ptrdiff_t>(first), done.end(), false) - done.begin()) {
    std::vector<size_t> wave;
    for (size_t index = first; index < end && wave.size() < width; ++index) {
      const Step& step = block.steps[index];
      if (done[index]) continue;
      if (step.traits.effect && !wave.empty()) break;
      if (!std::all_of(step.inputs.begin(), step.inputs.end(),
                       [&](const Operand& input) { return input.constant || filled[input.slot]; }))
        continue;
      if (step.slow) {
        wave.push_back(index);
      } else {
        failures[index] = run_step(step, frame);
        finish(index);
      }
    }
    tbb::this_task_arena::isolate([&] {
      // It has its own context, so that the cancellation of another group cannot make it skip a step.
      tbb::task_group_context group(tbb::task_group_context::isolated);
      tbb::parallel_for_each(
          wave.begin(), wave.end(),
          [&](size_t index) {
            const WorkScope scope(context);
            failures[index] = run_step(block.steps[index], frame);
          },
          group);
    });
    for (const size_t index : wave) finish(index);
  }
  frame.concurrent = false;
  return end < failures.size() ? std::move(failures[end]) : Failures();
}

}  // namespace headrace::fn
