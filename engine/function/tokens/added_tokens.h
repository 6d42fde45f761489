#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace headrace::fn::tokens {

// Tokens such as <|im_start|>, which are found in the text before it is cut into words.
class AddedTokens {
 public:
  struct Token {
    std::string text;
    int32_t id;
    bool takes_space_before;
    bool takes_space_after;
  };

  void add(Token token);

  // Visits each stretch before a token, which may be empty, with that token's id; and then the rest, with -1.
  void split(std::string_view text,
             const std::function<void(std::string_view before, int32_t id)>& visit) const;

 private:
  std::array<std::vector<Token>, 256> by_first_byte_;  // the longest first
  std::vector<bool> first_pairs_ = std::vector<bool>(1 << 16);
  std::string first_bytes_;
};

}  // namespace headrace::fn::tokens
