#include <bit>
#include <cmath>

#include "function/ops/elementwise.h"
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
    const auto* operation = node.as<Elementwise>();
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
};

}  // namespace

int simplify_arithmetic(Graph& graph) { return Simplifier(graph).run(); }

}  // namespace headrace::fn
