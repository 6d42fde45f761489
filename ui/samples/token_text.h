#pragma once

#include <QString>
#include <vector>

#include "core/data/tensor.h"
#include "inspect/field_hints.h"

// A row of token ids, as the text that it stands for.
namespace headrace::ui {

struct ShownToken {
  QString text;
  int64_t segment = 0;   // from 1, in a packed row
  bool has_loss = true;  // by the row's labels or its loss mask
};

struct TokenRow {
  QString field;
  std::vector<ShownToken> tokens;  // none where the tokenizer is not known
  int64_t length = 0;              // with the padding
  int64_t padding = 0;
};

// Its length is 0 unless the fields hold tokens, or something that was padded.
TokenRow token_row_of(const std::vector<std::pair<std::string, Tensor>>& fields, const FieldHints& hints);

}  // namespace headrace::ui
