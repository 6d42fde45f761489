#pragma once

#include "function/ops/text.h"
#include "function/trace/builder.h"

namespace headrace::fn {

// Builds text from values, as print and f-strings do. Literals are written at once, and tensors leave gaps.
class TextBuilder {
 public:
  explicit TextBuilder(Builder& builder) : builder_(builder) {}

  void add_text(std::string_view text);
  // See format_tensor for `format`.
  void add(const Value& value, std::string_view format = {});

  // Text, or a bytes scalar.
  Value finish();
  // With each tensor's type in its place.
  std::string as_traced() const;

  TextTemplate text;
  std::vector<ValueId> inputs;

 private:
  Builder& builder_;
};

}  // namespace headrace::fn
