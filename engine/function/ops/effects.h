#pragma once

#include "function/ops/text.h"

namespace headrace::fn {

// An operation that has no result.
class Effect : public Operation {
 public:
  explicit Effect(Traits traits = {}) : traits_(traits) { traits_.effect = true; }

  Traits traits() const final { return traits_; }
  TensorType result_type(InputTypes /*inputs*/) const final { return {}; }

 private:
  Traits traits_;
};

// Prints its input, a bytes scalar.
class Print : public Effect {
 public:
  Print() : Effect({.prints = true, .by_row = true}) {}
  std::string_view name() const override { return "print"; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

// Fails with its input, a bytes scalar, as the message.
class Fail : public Effect {
 public:
  Fail() : Effect({.by_row = true}) {}
  std::string_view name() const override { return "fail"; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

// Inputs: the counter's name and the amount.
class Count : public Effect {
 public:
  std::string_view name() const override { return "count"; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

// Sleep and Spin take float64 milliseconds.
class Sleep : public Effect {
 public:
  Sleep() : Effect({.waits = true, .by_row = true}) {}
  std::string_view name() const override { return "sleep"; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

class Spin : public Effect {
 public:
  Spin() : Effect({.heavy = true, .by_row = true}) {}
  std::string_view name() const override { return "spin"; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

// Ends a statement in an eager graph. Its inputs are what the statement computed.
class LineEnd : public Effect {
 public:
  explicit LineEnd(TextTemplate text) : text(std::move(text)) {}
  std::string_view name() const override { return "line"; }
  Attributes attributes() const override { return {Attribute::unlabelled("text", text.to_string())}; }
  Tensor run(Inputs /*inputs*/, const Invocation& /*call*/) const override { return {}; }

  const TextTemplate text;
};

}  // namespace headrace::fn
