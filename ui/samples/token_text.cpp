#include "ui/samples/token_text.h"

#include <QStringDecoder>
#include <algorithm>

#include "core/text.h"
#include "function/tokens/tokenize.h"
#include "ui/samples/tensor_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kMostTokensShown = 8192;

using Fields = std::vector<std::pair<std::string, Tensor>>;

bool is_about_tokens(const std::string& name) {
  return std::ranges::any_of(
      std::array{"label", "target", "mask", "position", "segment", "type"},
      [&](const char* word) { return lower_ascii(name).find(word) != std::string::npos; });
}

const Tensor* beside(const Fields& fields, const Tensor& ids, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_if(fields, [&](const auto& field) {
    return std::ranges::count(names, field.first) > 0 && field.second.shape() == ids.shape();
  });
  return found == fields.end() ? nullptr : &found->second;
}

int64_t trailing(const Tensor& values, double padding) {
  int64_t count = 0;
  while (count < values.count() && number_at(values, values.count() - 1 - count) == padding) ++count;
  return count;
}

int64_t padding_of(const Fields& fields, const std::string& name, const Tensor& ids,
                   const FieldHints& hints) {
  if (const Tensor* marks = beside(fields, ids, {"segment_ids", "attention_mask"}))
    return trailing(*marks, 0);
  if (!hints.pad_value) return 0;
  const Value* value = hints.pad_value->is_map() ? hints.pad_value->find(name) : &*hints.pad_value;
  return trailing(ids, value ? qstring(value->text).toDouble() : 0);
}

}  // namespace

TokenRow token_row_of(const Fields& fields, const FieldHints& hints) {
  const auto is_sequence = [](const auto& field) {
    return field.second.shape().rank() == 1 && is_integer(field.second.dtype()) &&
           !is_about_tokens(field.first);
  };
  auto found = std::ranges::find_if(
      fields, [&](const auto& field) { return is_sequence(field) && hints.of(field.first).tokenizer; });
  if (found == fields.end() && hints.pad_value) found = std::ranges::find_if(fields, is_sequence);
  if (found == fields.end()) return {};
  const auto& [name, ids] = *found;
  TokenRow row{
      .field = qstring(name), .length = ids.count(), .padding = padding_of(fields, name, ids, hints)};
  const auto& tokenizer = hints.of(name).tokenizer;
  if (!tokenizer) return row;

  const Tensor* segments = beside(fields, ids, {"segment_ids"});
  const Tensor* labels = beside(fields, ids, {"labels", "label", "targets"});
  const Tensor* mask = beside(fields, ids, {"loss_mask", "mask", "completion_mask", "assistant_mask"});
  QStringDecoder decode(QStringDecoder::Utf8);  // a character may span tokens
  for (int64_t index = 0; index < std::min(row.length - row.padding, kMostTokensShown); ++index) {
    const auto id = static_cast<int64_t>(number_at(ids, index));
    const std::string bytes = tokenizer->text_of(id).value_or(fmt::format("⟨{}⟩", id));
    row.tokens.push_back(
        {decode(QByteArrayView(bytes)), segments ? static_cast<int64_t>(number_at(*segments, index)) : 0,
         !(labels && number_at(*labels, index) < 0) && !(mask && number_at(*mask, index) == 0)});
  }
  return row;
}

}  // namespace headrace::ui
