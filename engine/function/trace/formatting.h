#pragma once

#include "function/ops/text.h"
#include "function/trace/builder.h"

namespace headrace::fn {

// Builds text from values, as print and f-strings do. Literals are written at once, and tensors leave gaps.
class TextBuilder {
 public:
  // Past `most_items`, the rest of any list or dict is left out.
  explicit TextBuilder(Builder& builder, int64_t most_items = 1000)
      : builder_(builder), items_left_(most_items) {}

  void add_text(std::string_view text);
  // See format_tensor for `format`.
  void add(const Value& value, std::string_view format = {});

  // Returns literal text, or a bytes scalar if any part is a tensor.
  Value finish();
  // The text, with each tensor's type in place of its value.
  std::string as_traced() const;

  TextTemplate text;
  std::vector<ValueId> inputs;

 private:
  Builder& builder_;
  int64_t items_left_;
};

}  // namespace headrace::fn
