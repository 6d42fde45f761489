#include "function/tokens/added_tokens.h"

#include <algorithm>

#include "core/characters.h"

namespace headrace::fn::tokens {
namespace {

size_t pair_of(uint8_t first, uint8_t second) { return size_t{first} << 8 | second; }

std::string_view without_last_spaces(std::string_view text) {
  while (!text.empty()) {
    const char* last = std::find_if(text.rbegin(), text.rend(), starts_character).base() - 1;
    if (const char* at = last; !is_white_space(next_character(at))) break;
    text = {text.begin(), last};
  }
  return text;
}

}  // namespace

void AddedTokens::add(Token token) {
  const std::string& text = token.text;
  if (text.empty()) return;
  for (int second = 0; second < 256; ++second) {
    if (text.size() == 1 || text[1] == static_cast<char>(second))
      first_pairs_[pair_of(text[0], second)] = true;
  }
  std::vector<Token>& alike = by_first_byte_[static_cast<uint8_t>(text[0])];
  if (alike.empty()) first_bytes_ += text[0];
  const auto shorter =
      std::ranges::partition_point(alike, [&](const Token& each) { return each.text.size() >= text.size(); });
  alike.insert(shorter, std::move(token));
}

void AddedTokens::split(std::string_view text,
                        const std::function<void(std::string_view, int32_t)>& visit) const {
  size_t done = 0;
  for (size_t at = 0; !first_bytes_.empty() && at < text.size(); ++at) {
    if (first_bytes_.size() == 1) at = text.find(first_bytes_[0], at);
    if (at == text.npos) break;
    if (!first_pairs_[pair_of(text[at], at + 1 < text.size() ? text[at + 1] : '\0')]) continue;
    const std::vector<Token>& alike = by_first_byte_[static_cast<uint8_t>(text[at])];
    const auto token = std::ranges::find_if(
        alike, [&](const Token& each) { return text.substr(at).starts_with(each.text); });
    if (token == alike.end()) continue;
    const std::string_view before = text.substr(done, std::max(at, done) - done);
    visit(token->takes_space_before ? without_last_spaces(before) : before, token->id);
    at = (done = at + token->text.size()) - 1;
    for (const char* next = text.begin() + done;
         token->takes_space_after && next != text.end() && is_white_space(next_character(next));)
      done = next - text.begin();
  }
  visit(text.substr(done), -1);
}

}  // namespace headrace::fn::tokens
