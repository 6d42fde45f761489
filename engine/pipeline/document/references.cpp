#include "pipeline/document/references.h"

namespace headrace {

std::vector<TextPiece> split_references(std::string_view text) {
  using Kind = TextPiece::Kind;
  std::vector<TextPiece> pieces;
  while (!text.empty()) {
    const size_t open = text.find("${");
    if (open > 0) pieces.push_back({Kind::Literal, text.substr(0, open)});
    if (open == std::string_view::npos) break;
    size_t close = open + 1;
    if (open > 0 && text[open - 1] == '$') {
      pieces.push_back({Kind::Literal, text.substr(close, 1)});
    } else {
      close = std::min(text.find('}', open), text.size());
      pieces.push_back({close < text.size() ? Kind::Reference : Kind::UnclosedReference,
                        text.substr(open + 2, close - open - 2)});
    }
    text.remove_prefix(std::min(close + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> references_in(std::string_view text) {
  std::vector<std::string_view> references;
  for (const TextPiece& piece : split_references(text)) {
    if (piece.kind == TextPiece::Kind::Reference) references.push_back(piece.text);
  }
  return references;
}

std::string leading_reference(std::string_view text) {
  const std::vector<TextPiece> pieces = split_references(text);
  return std::string(!pieces.empty() && pieces[0].kind == TextPiece::Kind::Reference ? pieces[0].text : "");
}

std::string lone_reference(std::string_view text) {
  return split_references(text).size() == 1 ? leading_reference(text) : "";
}

bool refers_to_item(const Value& value) {
  bool found = false;
  for_each_scalar(value, [&](const Value& scalar) {
    for (const std::string_view reference : references_in(scalar.text))
      found = found || reference.starts_with(kItemPrefix);
  });
  return found;
}

std::string reference_to(std::string_view name) { return fmt::format("${{{}}}", name); }

std::string escape_references(std::string text) {
  for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; at += 3) text.insert(at, 1, '$');
  return text;
}

const Value* file_of(const Value* variable) {
  return variable != nullptr && variable->entries.size() == 1 ? variable->find("file") : nullptr;
}

}  // namespace headrace
