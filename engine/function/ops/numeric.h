#pragma once

#include "function/ops/shapes.h"
#include "kernels/numeric/matmul.h"
#include "kernels/numeric/reduce.h"

namespace headrace::fn {

using numeric::Reduction;

// Reduces the adjacent axes [first, last).
class Reduce : public Operation {
 public:
  Reduce(Reduction reduction, DType dtype, int first, int last, bool keep_axes)
      : reduction(reduction),
        first(first),
        last(last),
        keep_axes(keep_axes),
        loop_(numeric::find_reduce_loop(reduction, dtype)) {}

  std::string_view name() const override;
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Reduction reduction;
  const int first;
  const int last;
  const bool keep_axes;

 private:
  numeric::ReduceLoop loop_;
};

// NumPy's `@`.
class Matmul : public Operation {
 public:
  explicit Matmul(DType dtype) : loop_(numeric::find_matmul_loop(dtype)) {}

  std::string_view name() const override { return "matmul"; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  numeric::MatmulLoop loop_;
};

// Passes numbers on unchanged, or fails. With the checks here, Elementwise never fails on a value.
class Require : public Operation {
 public:
  enum class Rule : uint8_t {
    Divisor,   // not zero
    Exponent,  // not negative
    Width,     // not negative
    Fit,       // within the range of the type `limit`
    Class,     // from 0 to below the second input
    Whole,     // a float64 that int64 can hold
  };

  explicit Require(Rule rule, DType limit = DType::Int64) : rule(rule), limit(limit) {}

  std::string_view name() const override { return "require"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool shape_depends_on(size_t input) const override { return input == 1; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Rule rule;
  const DType limit;
};

bool fits(int64_t value, DType dtype);
[[noreturn]] void fail_to_fit(std::string_view number, DType dtype);

// Inputs: start, stop and step, all int64 or all float64.
class Arange : public ElementOperation {
 public:
  explicit Arange(int64_t length) : length_(length) {}

  // Throws Error for a step of zero.
  static int64_t length_of(int64_t start, int64_t stop, int64_t step);
  static int64_t length_of(double start, double stop, double step);

  std::string_view name() const override { return "arange"; }
  Attributes attributes() const override { return {Attribute::unlabelled("shape", Shape{length_})}; }
  TensorType result_type(InputTypes inputs) const override { return {inputs[0].dtype, {length_}}; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

 private:
  int64_t length_;  // may be `?`
};

// Inputs: the distribution's two parameters, which broadcast against the shape, then the sizes.
class Random : public Operation {
 public:
  enum class Distribution : uint8_t { Uniform, Normal, Integer, Beta };

  Random(Distribution distribution, uint64_t stream, std::vector<Setting> sizes)
      : distribution(distribution), stream(stream), sizes(std::move(sizes)) {}

  std::string_view name() const override;
  Attributes attributes() const override { return {{"shape", sizes}}; }
  Traits traits() const override { return {.random = true}; }
  TensorType result_type(InputTypes inputs) const override { return type_given(inputs, {}); }
  bool shape_depends_on(size_t input) const override { return input >= 2; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Distribution distribution;
  const uint64_t stream;
  const std::vector<Setting> sizes;

 private:
  TensorType type_given(InputTypes types, Inputs inputs) const;
};

}  // namespace headrace::fn
