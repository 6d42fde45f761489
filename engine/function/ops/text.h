#pragma once

#include <array>
#include <functional>

#include "function/ops/shapes.h"

namespace headrace::fn {

// Reads the files that deferred bytes values stand for. It is a step of its own so that each is read once.
class Load : public Operation {
 public:
  std::string_view name() const override { return "load"; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  Traits traits() const override { return {.ragged = true}; }
  bool needs_single_rows(Inputs inputs) const override { return inputs[0]->has_deferred(); }
  Tensor run(Inputs inputs, const Invocation& /*call*/) const override { return loaded(*inputs[0]); }
};

// The arguments of one call of a text function.
struct TextArguments {
  static constexpr size_t kMost = 3;

  std::string_view operator[](size_t index) const { return values[index]->view(); }

  std::array<const BytesView*, kMost> values;
  BytesArena& arena;  // for the contents of results
};

// A function of bytes values, applied to each value of its broadcast inputs.
class TextFunction : public Operation {
 public:
  using Steps = std::array<size_t, TextArguments::kMost>;
  // Stores `count` values of the result's type at `out`. From one to the next, each argument moves on by its
  // step. It may throw Error.
  using Body = std::function<void(TextArguments first, Steps steps, size_t count, void* out)>;

  // The body of a function from TextArguments to one value.
  template <typename Function>
  static Body each(Function function) {
    return [function = std::move(function)](TextArguments texts, Steps steps, size_t count, void* out) {
      auto* results = static_cast<decltype(function(texts))*>(out);
      for (size_t index = 0; index < count; ++index) {
        results[index] = function(texts);
        for (size_t input = 0; input < steps.size(); ++input) texts.values[input] += steps[input];
      }
    };
  }

  enum class Kind : uint8_t {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Contains,
    StartsWith,
    EndsWith,
    Length,
    JoinText,
    Lower,
    Upper,
    Find,
    Substitute,
    ParseTime,
    Exists,
    Strip,
    Replace,
    ToNumber,
    HashBucket,
    FromJson,
    ReadFile
  };

  TextFunction(Kind kind, DType result, Body body, Attributes attributes = {})
      : kind(kind), attributes_(std::move(attributes)), result_(result), body_(std::move(body)) {}

  std::string_view name() const override;
  Attributes attributes() const override { return attributes_; }
  Traits traits() const override {
    const bool uses_files = kind == Kind::ReadFile || kind == Kind::Exists;
    return {.heavy = uses_files, .by_row = uses_files, .ragged = !uses_files};
  }
  TensorType result_type(InputTypes inputs) const override { return {result_, broadcast_all(inputs)}; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Kind kind;

 private:
  Attributes attributes_;
  DType result_;
  Body body_;
};

inline constexpr size_t kMaxTextBytes = size_t{1} << 30;
// Throws Error when a computed text would be longer than the limit.
void require_text_size(size_t size, size_t limit = kMaxTextBytes);

// As Python prints it, with tensors as lists; past `most_values` the middle of each axis is left out.
// `format` is what follows the colon in an f-string, or `!r` to quote a bytes value. Throws Error when that
// does not suit the type.
std::string format_tensor(const Tensor& tensor, std::string_view format = {}, int64_t most_values = 1000);
// In quotes and with escapes, and cut short if it is long: for messages.
std::string in_quotes(std::string_view text);

// Text with a gap for each input.
struct TextTemplate {
  std::vector<std::string> texts{""};  // one more than the gaps
  std::vector<std::string> formats;

  std::string filled(std::span<const Tensor> values, int64_t most_values = 1000) const;
  std::string to_string() const;
};

class Format : public ElementOperation {
 public:
  explicit Format(TextTemplate text) : ElementOperation({.ragged = true}), text(std::move(text)) {}

  std::string_view name() const override { return "format"; }
  Attributes attributes() const override { return {Attribute::unlabelled("text", text.to_string())}; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Bytes, {}}; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    return Tensor::scalar(Bytes(text.filled(inputs)));
  }
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;

  const TextTemplate text;
};

}  // namespace headrace::fn
