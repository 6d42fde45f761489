#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct pcre2_real_code_8;

namespace headrace::fn {

// A regular expression as Python's `re` writes it, run by PCRE2. Thread-safe.
class Regex {
 public:
  // Python's values, and one of ours for text that need not be UTF-8.
  enum Flag : int64_t {
    kIgnoreCase = 2,
    kMultiline = 8,
    kDotAll = 16,
    kUnicode = 32,
    kVerbose = 64,
    kAscii = 256,
    kBytes = 1 << 20
  };

  // Throws Error for a bad pattern.
  Regex(std::string_view pattern, int64_t flags);

  int groups() const { return groups_; }

  // The whole match and then each group, as views of the text. A group that took no part is empty.
  using Match = std::span<const std::string_view>;
  // Visits up to `most` matches, or all if that is 0. Throws Error if the search takes too many steps.
  void for_each_match(std::string_view text, int64_t most, const std::function<void(Match)>& visit) const;

  // Some text, and then a group unless that is negative.
  struct Piece {
    std::string text;
    int group = -1;
  };
  // Reads a replacement such as `\1-\g<name>`. Throws Error.
  std::vector<Piece> pieces_of(std::string_view replacement) const;

 private:
  int group_called(const std::string& name) const;

  std::shared_ptr<pcre2_real_code_8> code_;
  int groups_ = 0;
};

}  // namespace headrace::fn
