#include "function/trace/formatting.h"

#include "function/trace/conversion.h"

namespace headrace::fn {

void TextBuilder::add_text(std::string_view part) {
  builder_.spend(static_cast<int64_t>(part.size() / 64));
  text.texts.back() += part;
}

void TextBuilder::add(const Value& value, std::string_view format) {
  if (const auto* symbol = value.get<Symbol>()) {
    const DType dtype = builder_.type(symbol->id).dtype;
    format_tensor(blank({dtype, {}}), format);  // a bad format is reported now
    inputs.push_back(symbol->id);
    text.formats.emplace_back(format);
    text.texts.emplace_back();
  } else if (value.number() || value.get<std::string>() != nullptr) {
    const Typing typing = Typing::of(builder_, value);
    add_text(format_tensor(literal_tensor(builder_, value, typing.weak.value_or(DType::Bytes)), format));
  } else if (value.sequence() != nullptr || value.dict() != nullptr) {
    const Collection& collection = *value.collection();
    const std::string_view brackets =
        std::string_view("[](){}").substr(static_cast<size_t>(collection.kind) * 2, 2);

    add_text(brackets.substr(0, 1));
    for (size_t i = 0; i < collection.items.size(); ++i) {
      builder_.spend(1);
      if (i > 0) add_text(", ");
      if (--items_left_ < 0) {
        add_text("...");
        break;
      }
      if (!collection.keys.empty()) add_text(in_quotes(collection.keys[i]) + ": ");
      add(collection.items[i], format.empty() ? "!r" : format);
    }

    if (collection.kind == Collection::Kind::Tuple && collection.items.size() == 1) add_text(",");
    add_text(brackets.substr(1));
  } else {
    add_text(builder_.describe(value));
  }
}

Value TextBuilder::finish() {
  if (inputs.empty()) return text.texts[0];
  return Symbol{builder_.emit<Format>(inputs, text)};
}

std::string TextBuilder::as_traced() const {
  std::string result = text.texts[0];
  for (size_t i = 0; i < inputs.size(); ++i)
    result += fmt::format("<{}>{}", to_string(builder_.type(inputs[i])), text.texts[i + 1]);
  return result;
}

}  // namespace headrace::fn
