#include <bit>
#include <cmath>
#include <unordered_map>

#include "function/ops/elementwise.h"
#include "function/ops/index.h"
#include "function/ops/numeric.h"
#include "function/passes/pass.h"
#include "function/passes/rewriter.h"

namespace headrace::fn {
namespace {

template <typename T>
T read_as(const Tensor& scalar) {
  const void* operand = scalar.data();
  T value = 0;
  numeric::find_loop(Scalar::Cast, scalar.dtype(), dtype_of<T>())(&operand, &value, 1);
  return value;
}

// Nothing here drops an operand that is not a constant: x * 0 must still fail when computing x does.
class Simplifier : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Node& node, std::vector<Node>& before) override {
    if (const auto* index = node.as<Index>()) return pick_by_bytes(node, *index);
    if (const auto* require = node.as<Require>(); require != nullptr && require->rule == Require::Rule::Class)
      check_before_cast(node, before);
    const auto* operation = node.as<Elementwise>();
    if (operation != nullptr && operation->is(Scalar::Cast) &&
        graph.types[node.inputs[0]].dtype == DType::UInt8 && graph.types[node.inputs[0]].shape.rank() >= 2)
      bytes_before_cast_[node.outputs[0]] = node.inputs[0];
    if (operation == nullptr || operation->instructions().size() != 1 || node.inputs.size() != 2) return;
    const Scalar function = operation->instructions()[0].function;
    const bool commutes = function == Scalar::Add || function == Scalar::Multiply || function == Scalar::Or ||
                          function == Scalar::Xor;
    const size_t side = commutes && scalar(node.inputs[1]) == nullptr ? 0 : 1;
    const Tensor* number = scalar(node.inputs[side]);
    if (number == nullptr) return;

    if (is_identity(function, *number)) {
      replace(node.outputs[0], node.inputs[1 - side]);
      ++rewrites;
    } else if (is_integer(number->dtype())) {
      const auto divisor = read_as<int64_t>(*number);
      if (divisor <= 0 || !std::has_single_bit(static_cast<uint64_t>(divisor))) return;
      // Both round down, as shifts and masks do.
      if (function == Scalar::FloorDivide)
        reduce_to(node, before, Scalar::ShiftRight,
                  int64_t{std::countr_zero(static_cast<uint64_t>(divisor))});
      if (function == Scalar::Modulo) reduce_to(node, before, Scalar::And, divisor - 1);
    } else if (function == Scalar::Divide) {
      int exponent = 0;
      const auto divisor = read_as<double>(*number);
      if (std::frexp(divisor, &exponent) == 0.5 && std::abs(exponent) < 100)
        reduce_to(node, before, Scalar::Multiply, 1 / divisor);
    }
  }

  // A lookup table needs no int64 copy of the image.
  void pick_by_bytes(Node& node, const Index& index) {
    for (const IndexItem& item : index.items) {
      if (item.kind != IndexItem::Kind::Pick || !item.start.is_input()) continue;
      ValueId& positions = node.inputs[item.start.value];
      const auto bytes = bytes_before_cast_.find(positions);
      if (bytes == bytes_before_cast_.end()) continue;
      positions = bytes->second;
      ++rewrites;
    }
  }

  // So that the cast may then be dropped.
  void check_before_cast(Node& node, std::vector<Node>& before) {
    const auto bytes = bytes_before_cast_.find(node.inputs[0]);
    if (bytes == bytes_before_cast_.end()) return;
    Node& check = before.emplace_back(node);
    check.inputs[0] = bytes->second;
    check.outputs = {graph.add_value(TensorType(graph.types[bytes->second]))};
    node.operation = make_operation<Elementwise>(Scalar::Cast, DType::UInt8, DType::Int64);
    node.inputs = check.outputs;
    ++rewrites;
  }

  const Tensor* scalar(ValueId value) const {
    const Tensor* tensor = constant(value);
    return tensor != nullptr && tensor->shape().rank() == 0 ? tensor : nullptr;
  }

  static bool is_identity(Scalar function, const Tensor& number) {
    using enum Scalar;
    const auto value = read_as<double>(number);
    const bool whole = !is_float(number.dtype());
    if (value == 1)
      return function == Multiply || function == Divide ||
             (whole && (function == FloorDivide || function == Power));
    if (value != 0) return false;
    // Adding 0.0 turns -0.0 into 0.0.
    if (!whole) return function == (std::signbit(value) ? Add : Subtract);
    return function == Add || function == Subtract || function == Or || function == Xor ||
           function == ShiftLeft || function == ShiftRight;
  }

  template <typename T>
  void reduce_to(Node& node, std::vector<Node>& before, Scalar function, T right) {
    const DType dtype = graph.types[node.inputs[1]].dtype;
    const auto tensor = std::make_shared<const Tensor>(Tensor::empty(dtype, {}));
    const void* operand = &right;
    numeric::find_loop(Scalar::Cast, dtype_of<T>(), dtype)(&operand, tensor->data(), 1);
    node.inputs[1] = graph.add_value(tensor->type());
    node.operation = make_operation<Elementwise>(function, dtype, dtype);
    before.push_back({.kind = NodeKind::Constant,
                      .constant = tensor,
                      .outputs = {node.inputs[1]},
                      .position = node.position});
    ++rewrites;
  }

  std::unordered_map<ValueId, ValueId> bytes_before_cast_;  // of uint8 images
};

}  // namespace

int simplify_arithmetic(Graph& graph) { return Simplifier(graph).run(); }

}  // namespace headrace::fn
