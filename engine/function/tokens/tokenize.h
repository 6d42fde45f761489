#pragma once

#include "function/graph/operation.h"

namespace headrace::fn {

namespace tokens {
class Tokenizer;
}

// The ids that Hugging Face's tokenizers package gives one text.
class Tokenize final : public ElementOperation {
 public:
  // Throws Error unless the file is a tokenizer.json whose every part is built in.
  Tokenize(const std::string& path, bool adds_special_tokens);

  std::string_view name() const override { return "tokenize"; }
  Attributes attributes() const override {
    return {{"digest", digest(), "#{1}"}, Attribute::flag("add_special_tokens", adds_special_tokens_)};
  }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Int32, {kUnknownSize}}; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    return encode(inputs[0]).values();
  }
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& /*call*/) const override {
    return inputs[0]->is_dense() ? std::optional(encode(inputs[0]->dense())) : std::nullopt;
  }

  // The bytes that an id stands for, to show to people. Nothing if the vocabulary lacks it.
  std::optional<std::string> text_of(int64_t id) const;

  // Of the file's contents.
  std::string digest() const { return fmt::format("{:016x}", digest_); }

 private:
  Column encode(const Tensor& texts) const;

  std::shared_ptr<const tokens::Tokenizer> tokenizer_;
  uint64_t digest_ = 0;
  bool adds_special_tokens_;
};

}  // namespace headrace::fn
