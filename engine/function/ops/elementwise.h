#pragma once

#include <vector>

#include "function/graph/operation.h"
#include "kernels/numeric/elementwise.h"

namespace headrace::fn {

using numeric::Scalar;

// Scalar functions over broadcast inputs: one as traced, several after fusion. It works through its result in
// blocks, so that what passes between the functions stays in the first-level cache.
class Elementwise : public Operation {
 public:
  static constexpr int kMaxInputs = 12;
  static constexpr int kMaxInstructions = 32;

  struct Instruction {
    Scalar function;
    DType operand;  // for Where, that of the two choices
    DType result;
    // Below the number of inputs these name an input, and from there on the instructions. Each instruction
    // but the last, which gives the result, is used exactly once.
    std::vector<int> operands;
  };

  Elementwise(Scalar function, DType operand, DType result);
  Elementwise(int input_count, std::vector<Instruction> instructions);

  const std::vector<Instruction>& instructions() const { return instructions_; }
  bool is(Scalar function) const {
    return instructions_.size() == 1 && instructions_[0].function == function;
  }

  std::string_view name() const override;
  Attributes attributes() const override;
  Traits traits() const override { return {.ragged = true}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override;
  bool may_overwrite(size_t /*input*/) const override { return true; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  std::string formula(int operand) const;
  // `values` starts with the inputs' blocks, and has room for the instructions'.
  void run_block(const void** values, std::byte* registers, void* out, size_t count) const;
  bool run_through_table(Inputs inputs, const Tensor& result) const;
  void run_in_blocks(Inputs inputs, const Tensor& result) const;

  int input_count_;
  std::vector<Instruction> instructions_;
  std::vector<numeric::Loop> loops_;  // null for a cast that the next loop does itself
  std::vector<int> registers_;        // where each instruction's block goes
  int64_t block_ = 0;                 // values in a block
  bool is_slower_than_a_table_ = false;
};

}  // namespace headrace::fn
