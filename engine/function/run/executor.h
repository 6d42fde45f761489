#pragma once

#include <functional>

#include "function/run/plan.h"
#include "function/run/rows.h"

namespace headrace::fn {

struct Failure {
  int64_t row;
  Problem problem;
};

using Failures = std::vector<Failure>;

// The rows that a block is run on.
struct Rows {
  int64_t count = 0;
  std::vector<Column> values;           // the block's arguments; those that it does not read may be empty
  std::vector<RowIdentity> identities;  // empty unless the block draws random numbers
};

struct Outcome {
  std::vector<Column> results;  // the rows that failed are still there, but undefined
  Failures failures;            // in order of row
};

// Empty, or for each result an undefined tensor or the memory to compute it in.
using Destinations = std::span<const Tensor>;

// Runs planned blocks across many rows at once. A row that fails leaves, and the others go on.
//
// Its parts are executor.cpp, control_steps.cpp and side_by_side.cpp.
class Executor {
 public:
  Executor(RandomKey key, Effects* effects, bool spare_cores, int64_t epoch)
      : key_(key), epoch_(epoch), effects_(effects), spare_cores_(spare_cores) {}

  // Runs `count` rows a tile at a time, so that the intermediate values stay small. Every result has `count`
  // rows, and lies in its destination if it has one; a result that `skipped` marks is left empty.
  Outcome run_in_tiles(const Block& block, int64_t count,
                       const std::function<Rows(int64_t first, int64_t count)>& tile,
                       Destinations destinations, bool stops_at_failure,
                       const std::vector<bool>& skipped = {}) const;

 private:
  // One run of a block.
  struct Frame : Rows {
    Destinations destinations;
    bool concurrent = false;  // several steps are running, so none may take a value away

    const Column& operator[](const Operand& operand) const {
      return operand.constant ? *operand.constant : values[operand.slot];
    }
    // Moves the value out at its last use, which leaves its memory free to be overwritten.
    Column take(const Operand& operand);
    const Tensor* destination(const Step& step, size_t output) const;
  };

  Outcome run_block(const Block& block, Rows rows, Destinations destinations = {}) const;
  Failures run_step(const Step& step, Frame& frame) const;
  Failures run_operation(const Step& step, Frame& frame) const;
  Failures run_uneven(const Step& step, Frame& frame) const;
  Failures run_row_by_row(const Step& step, Frame& frame) const;

  Failures run_if(const Step& step, Frame& frame) const;
  Failures run_loop(const Step& step, Frame& frame) const;
  Failures run_map_rows(const Step& step, Frame& frame) const;
  Outcome map_elements(const Step& step, const Frame& frame, int64_t first, int64_t count,
                       Destinations destinations) const;

  // Runs one row's independent steps on several cores.
  Failures run_side_by_side(const Block& block, Frame& frame) const;

  RandomKey key_;
  int64_t epoch_;
  Effects* effects_;
  bool spare_cores_;
};

// Adds the node's place, unless the problem has one.
Problem located(Problem problem, const Node& node);
// The rows below `count` that are not among the failures, which are in order.
RowList surviving_rows(int64_t count, const Failures& failures);
// Keeps only the listed rows.
void keep_rows(Rows& rows, const RowList& kept);
void sort_by_row(Failures& failures);

}  // namespace headrace::fn
