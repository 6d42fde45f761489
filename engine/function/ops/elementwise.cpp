#include "function/ops/elementwise.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/text.h"
#include "core/work.h"
#include "function/ops/shapes.h"
#include "kernels/numeric/gather.h"
#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

constexpr size_t kBlockBytes = 4096;
constexpr int kMaxValues = Elementwise::kMaxInputs + Elementwise::kMaxInstructions;

std::byte* scratch_blocks() {
  struct alignas(64) Block {
    std::byte bytes[kBlockBytes + 64];  // the padding keeps blocks from sharing cache sets
  };
  thread_local const auto blocks = std::make_unique_for_overwrite<Block[]>(kMaxValues);
  return blocks[0].bytes;
}

std::byte* block_at(std::byte* blocks, size_t index) { return blocks + index * (kBlockBytes + 64); }

constexpr size_t kPrefetchDistance = 2048;

void prefetch_for_writing(std::byte* start, size_t size) {
  for (size_t offset = 0; offset < size; offset += 64) __builtin_prefetch(start + offset, 1);
}

std::vector<int> operands_of(Scalar function) {
  if (function == Scalar::Where) return {0, 1, 2};
  return function >= Scalar::Add ? std::vector{0, 1} : std::vector{0};
}

bool casts_pixels(const Elementwise::Instruction& instruction, int input_count) {
  return instruction.function == Scalar::Cast && instruction.operand == DType::UInt8 &&
         instruction.result == DType::Float32 && instruction.operands[0] < input_count;
}

// Roughly, in quarters of what it takes to look a value up in a table.
int cost_of(const Elementwise::Instruction& instruction) {
  const Scalar function = instruction.function;
  if ((function >= Scalar::Exp && function <= Scalar::Sigmoid) ||
      (function >= Scalar::FloorDivide && function <= Scalar::Power))
    return 8;
  return static_cast<int>(std::max(size_of(instruction.operand), size_of(instruction.result)) / 4);
}

// Supplies one input for each block of the result. A block is a run of positions along `axis`, with all of
// the axes after it.
class BlockReader {
 public:
  BlockReader(const Tensor& input, const Shape& own, const Shape& whole, int axis, std::byte* buffer)
      : input_(input), strides_(numeric::broadcast_strides(own, whole)), axis_(axis), buffer_(buffer) {
    for (int inner = axis; inner < whole.rank(); ++inner) {
      repeats_ |= own[inner] != whole[inner];
      block_strides_[inner - axis] = strides_[inner];
      block_shape_.push_back(whole[inner]);
    }
  }

  const std::byte* read(const Shape& position, int64_t length) {
    int64_t offset = 0;
    for (int axis = 0; axis <= axis_; ++axis) offset += position[axis] * strides_[axis];
    const std::byte* start = input_.data() + offset * size_of(input_.dtype());
    if (!repeats_) return start;
    if (start == buffered_ && length <= block_shape_[0]) return buffer_;
    if (!copy_ || length != block_shape_[0]) {
      block_shape_[0] = length;
      copy_.emplace(input_.dtype(), block_shape_, block_strides_, numeric::contiguous_strides(block_shape_));
    }
    (*copy_)(start, buffer_);
    buffered_ = start;
    return buffer_;
  }

 private:
  const Tensor& input_;
  numeric::Strides strides_;
  int axis_;
  std::byte* buffer_;
  bool repeats_ = false;
  Shape block_shape_;
  numeric::Strides block_strides_{};
  std::optional<numeric::StridedCopy> copy_;
  const std::byte* buffered_ = nullptr;
};

}  // namespace

Elementwise::Elementwise(Scalar function, DType operand, DType result)
    : Elementwise(operands_of(function).size(), {{function, operand, result, operands_of(function)}}) {}

Elementwise::Elementwise(int input_count, std::vector<Instruction> instructions)
    : input_count_(input_count), instructions_(std::move(instructions)) {
  assert(input_count_ <= kMaxInputs && instructions_.size() <= kMaxInstructions);

  uint64_t busy = 0;
  size_t widest = 1;
  int cost = 0;
  for (const Instruction& instruction : instructions_) {
    loops_.push_back(numeric::find_loop(instruction.function, instruction.operand, instruction.result));
    assert(loops_.back() != nullptr);
    const int left = instruction.operands[0] - input_count_;
    if (left >= 0 && casts_pixels(instructions_[left], input_count_) &&
        numeric::find_pixel_loop(instruction.function) != nullptr) {
      loops_[left] = nullptr;
      loops_.back() = numeric::find_pixel_loop(instruction.function);
    }
    widest = std::max({widest, size_of(instruction.operand), size_of(instruction.result)});
    cost += cost_of(instruction);
    // The register is taken before the operands' are freed, since a cast must not write over what it reads.
    registers_.push_back(std::countr_one(busy));
    busy |= uint64_t{1} << registers_.back();
    for (const int operand : instruction.operands) {
      if (operand >= input_count_) busy &= ~(uint64_t{1} << registers_[operand - input_count_]);
    }
  }
  block_ = static_cast<int64_t>(kBlockBytes / widest);
  is_slower_than_a_table_ = cost > 4;
}

std::string_view Elementwise::name() const {
  return instructions_.size() == 1 ? numeric::name_of(instructions_[0].function) : "fused";
}

std::string Elementwise::formula(int operand) const {
  if (operand < input_count_) return {static_cast<char>('a' + operand)};
  const Instruction& instruction = instructions_[operand - input_count_];
  std::vector<std::string> parts;
  parts.reserve(instruction.operands.size());
  for (const int inner : instruction.operands) parts.push_back(formula(inner));
  const bool is_cast = instruction.function == Scalar::Cast;
  return fmt::format("{}({})", is_cast ? name_of(instruction.result) : numeric::name_of(instruction.function),
                     join(parts, ", "));
}

Attributes Elementwise::attributes() const {
  if (is(Scalar::Cast))
    return {Attribute::unlabelled("dtype", std::string(name_of(instructions_[0].result)))};
  if (instructions_.size() == 1) return {};
  return {
      Attribute::unlabelled("formula", formula(input_count_ + static_cast<int>(instructions_.size()) - 1))};
}

TensorType Elementwise::result_type(InputTypes inputs) const {
  return {instructions_.back().result, broadcast_all(inputs)};
}

bool Elementwise::can_fail(InputTypes inputs) const { return broadcast_can_fail(inputs); }

void Elementwise::run_block(const void** values, std::byte* registers, void* out, size_t count) const {
  for (size_t i = 0; i < instructions_.size(); ++i) {
    const void* operands[3] = {};
    std::transform(instructions_[i].operands.begin(), instructions_[i].operands.end(), operands,
                   [&](int operand) { return values[operand]; });
    void* target = i + 1 == instructions_.size() ? out : block_at(registers, registers_[i]);
    if (loops_[i] != nullptr) loops_[i](operands, target, count);
    values[input_count_ + i] = loops_[i] != nullptr ? target : operands[0];
  }
}

Tensor Elementwise::run(Inputs inputs, const Invocation& call) const {
  Shape shape;
  for (const Tensor* input : inputs) {
    if (input->shape().rank() == 1) continue;
    const std::optional<Shape> wider = broadcast(shape, input->shape().without_leading());
    shape = wider ? *wider : broadcast_all(row_types(inputs));
  }
  Tensor result = call.allocate(instructions_.back().result, shape);
  const int64_t count = result.count();
  if (count == 0 || run_through_table(inputs, result)) return result;

  const void* values[kMaxValues];
  const auto is_flat = [&](const Tensor* input) { return input->count() == count || input->count() == 1; };
  if (!std::all_of(inputs.begin(), inputs.end(), is_flat)) {
    run_in_blocks(inputs, result);
    return result;
  }

  std::byte* scratch = scratch_blocks();
  // Offered memory, such as a batch, is seldom in the cache. Short blocks interleave fetching it with
  // computing.
  const bool cold = call.destination != nullptr &&
                    std::find(inputs.begin(), inputs.end(), call.destination) == inputs.end();
  const int64_t block = cold ? std::max<int64_t>(block_ / 4, 256) : block_;
  size_t steps[kMaxInputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool repeats = inputs[i]->count() != count;
    if (repeats)
      numeric::fill(inputs[i]->dtype(), inputs[i]->data(), block_at(scratch, i), std::min(block, count));
    values[i] = repeats ? block_at(scratch, i) : inputs[i]->data();
    steps[i] = repeats ? 0 : block * size_of(inputs[i]->dtype());
  }
  const size_t width = size_of(result.dtype());
  for (int64_t first = 0, blocks = 1; first < count; first += block, ++blocks) {
    if (cold && (count - first) * width > kPrefetchDistance) {
      prefetch_for_writing(result.data() + first * width + kPrefetchDistance, block * width);
    }
    run_block(values, block_at(scratch, kMaxInputs), result.data() + first * width,
              std::min(block, count - first));
    for (size_t i = 0; i < inputs.size(); ++i)
      values[i] = static_cast<const std::byte*>(values[i]) + steps[i];
    if (blocks % 64 == 0) throw_if_cancelled();
  }
  return result;
}

// A function of one uint8 value, such as a gamma curve, has only 256 results.
bool Elementwise::run_through_table(Inputs inputs, const Tensor& result) const {
  constexpr int64_t kLevels = 256;
  if (!is_slower_than_a_table_ || result.count() < 8 * kLevels) return false;
  const auto varies = [](const Tensor* input) { return input->count() != 1; };
  if (std::ranges::count_if(inputs, varies) != 1) return false;
  const Tensor& given = **std::ranges::find_if(inputs, varies);
  if (given.dtype() != DType::UInt8 || given.count() != result.count()) return false;

  const Tensor levels = Tensor::empty(DType::UInt8, {1, kLevels});
  std::iota(levels.values<uint8_t>().begin(), levels.values<uint8_t>().end(), 0);
  std::vector<const Tensor*> arguments(inputs.begin(), inputs.end());
  std::ranges::replace(arguments, &given, &levels);
  const Tensor table = run(arguments, {});
  const size_t width = size_of(result.dtype());
  numeric::Gather<uint8_t>(given.values<uint8_t>(), static_cast<int64_t>(width), width)(table.data(),
                                                                                        result.data());
  return true;
}

void Elementwise::run_in_blocks(Inputs inputs, const Tensor& result) const {
  const Shape& whole = result.shape();
  int axis = whole.rank() - 1;
  int64_t inner = 1;
  for (; axis > 0 && inner * whole[axis] <= block_; --axis) inner *= whole[axis];
  const int64_t length = block_ / inner;

  std::byte* scratch = scratch_blocks();
  std::vector<BlockReader> readers;
  readers.reserve(inputs.size());
  for (const Tensor* input : inputs) {
    readers.emplace_back(*input, aligned(input->shape(), whole.rank() - 1), whole, axis,
                         block_at(scratch, readers.size()));
  }

  const void* values[kMaxValues];
  const size_t width = size_of(result.dtype());
  Shape position = whole;
  for (int each = 0; each <= axis; ++each) position[each] = 0;
  std::byte* out = result.data();
  for (int64_t blocks = 1; position[0] < whole[0]; ++blocks) {
    const int64_t taken = std::min(length, whole[axis] - position[axis]);
    for (size_t i = 0; i < readers.size(); ++i) values[i] = readers[i].read(position, taken);
    run_block(values, block_at(scratch, kMaxInputs), out, taken * inner);
    out += taken * inner * width;
    position[axis] += taken;
    for (int carry = axis; carry > 0 && position[carry] == whole[carry]; --carry) {
      position[carry] = 0;
      ++position[carry - 1];
    }
    if (blocks % 64 == 0) throw_if_cancelled();
  }
}

}  // namespace headrace::fn
