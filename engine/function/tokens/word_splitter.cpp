#include "function/tokens/word_splitter.h"

#include <algorithm>

#include "core/characters.h"
#include "kernels/text/letters.h"

namespace headrace::fn::tokens {
namespace {

enum class Kind : uint8_t { Letter, Number, Space, Other };

Kind kind_of(int32_t character) {
  if (is_among(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO)) return Kind::Letter;
  if (is_among(character, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO)) return Kind::Number;
  return is_white_space(character) ? Kind::Space : Kind::Other;
}

// GPT-2's pattern, which most byte-level files use, and which PCRE2 takes several times as long over:
// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
class Gpt2Words {
 public:
  Gpt2Words() {
    for (int32_t character = 0; character < 0x80; ++character) ascii_[character] = kind_of(character);
  }

  void split(std::string_view text, std::vector<std::string_view>& words) const {
    for (const char* at = text.begin(); at != text.end();) {
      const char* end = end_of_word(at, text.end());
      words.emplace_back(std::exchange(at, end), end);
    }
  }

 private:
  Kind next_kind(const char*& at) const {
    return is_ascii(*at) ? ascii_[*at++] : kind_of(next_character(at));
  }

  const char* end_of_word(const char* start, const char* end) const {
    const char* first = start + (*start == ' ' && start + 1 != end ? 1 : 0);
    if (end - first >= 16) {
      const Letters lowered = letters_at(first) | 0x20;
      const int length = std::countr_one(bits_of((lowered >= 'a') & (lowered <= 'z')));
      if (length > 0 && length < 16 && is_ascii(first[length])) return first + length;
    }
    if (*start == '\'') {
      for (const std::string_view ending : {"s", "t", "re", "ve", "m", "ll", "d"}) {
        if (std::string_view(start + 1, end).starts_with(ending)) return start + 1 + ending.size();
      }
    }
    const char* last = first;
    const char* at = first;
    const Kind kind = next_kind(at);
    for (const char* next = at; at != end && next_kind(next) == kind;) last = std::exchange(at, next);
    // The last space goes with the word after it.
    return kind == Kind::Space && at != end && last != start ? last : at;
  }

  std::array<Kind, 0x80> ascii_{};
};

// Nothing if Oniguruma, for which it was written, reads it in a way that PCRE2 cannot.
std::optional<std::string> respelt(std::string_view pattern) {
  std::string result;
  bool is_in_class = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view two = pattern.substr(at, 2);
    if (two[0] == '\\') {
      if (two.find_first_of("wWbBhHZ") != two.npos) return std::nullopt;
      result += two == "\\s" ? "\\p{White_Space}" : two == "\\S" ? "\\P{White_Space}" : two;
      ++at;
      // To PCRE2, a script's bare name includes the signs that it shares with others.
      const std::string_view name = pattern.substr(at + 1, pattern.find('}', at) - at);
      if ((two == "\\p" || two == "\\P") && name.size() > 4) return std::nullopt;
      continue;
    }
    const bool repeats_a_count =
        (two == "}+" || (two == "}?" && pattern.find(',', pattern.rfind('{', at)) > at)) && at > 0 &&
        std::isdigit(static_cast<uint8_t>(pattern[at - 1])) != 0;
    // Its m lets a dot match a line's end, and options with no colon take in the alternatives that follow.
    const std::string_view options =
        two == "(?" ? pattern.substr(at + 2, pattern.find_first_not_of("imx-", at + 2) - at - 2) : "";
    const bool has_other_options =
        options.find('m') != options.npos ||
        (at > 0 && !options.empty() && pattern.substr(at + 2 + options.size()).starts_with(')'));
    if (is_in_class ? two[0] == '[' || two == "&&" : repeats_a_count || has_other_options)
      return std::nullopt;
    is_in_class = two[0] == '[' || (is_in_class && two[0] != ']');
    result += two[0];
  }
  return result;
}

}  // namespace

WordSplitter::WordSplitter(const Part& file) {
  const std::string marks = R"(\p{P}!-/:-@\[-`{-~)";
  const std::string word = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control})";
  const auto keep_only = [&](const std::string& pattern) { cuts_.push_back({{pattern, 0}, true, false}); };
  for (const Part& part : file.steps("pre_tokenizer", "pretokenizers")) {
    if (is_byte_level_) part.refuse("ByteLevel before it");
    if (part.type() == "ByteLevel") {
      is_byte_level_ = true;
      adds_space_ = part.flag("add_prefix_space");
      cuts_as_gpt2_ = part.flag("use_regex", true);
    } else if (part.type() == "BertPreTokenizer") {
      keep_only(fmt::format(R"([^\p{{White_Space}}{0}]+|[{0}])", marks));
    } else if (part.type() == "Whitespace") {
      keep_only(fmt::format(R"([{0}]+|[^{0}\p{{White_Space}}]+)", word));
    } else if (part.type() == "WhitespaceSplit") {
      keep_only(R"(\P{White_Space}+)");
    } else if (part.type() == "Digits") {
      cuts_.push_back({{part.flag("individual_digits") ? R"(\p{N})" : R"(\p{N}+)", 0}});
    } else if (part.type() == "Split") {
      add_split(part);
    } else {
      part.refuse();
    }
  }
}

void WordSplitter::add_split(const Part& part) {
  const Part given(part.json["pattern"], "");
  const std::optional<std::string> pattern = given.has("Regex") ? respelt(given.text("Regex")) : std::nullopt;
  if (!pattern) part.refuse("that pattern");
  const bool removes = part.text("behavior") == "Removed";
  if (!removes && part.text("behavior") != "Isolated") part.refuse(part.text("behavior"));
  const bool inverts = part.flag("invert");
  cuts_.push_back({{*pattern, Regex::kMultiline}, !removes || inverts, !removes || !inverts});
}

void WordSplitter::split(std::string_view text, std::vector<std::string_view>& words,
                         std::string& storage) const {
  thread_local std::vector<std::string_view> pieces;
  const auto cut_each = [&](const auto& cut) {
    pieces.swap(words);
    words.clear();
    for (const std::string_view piece : pieces) cut(piece);
  };
  words.assign(1, text);
  for (const Cut& cut : cuts_) {
    const char* gap = nullptr;
    const auto keep_gap = [&](const char* end) {
      if (cut.keeps_gaps && gap != end) words.emplace_back(gap, end);
    };
    const std::function keep_match = [&](Regex::Match match) {
      keep_gap(match[0].begin());
      if (cut.keeps_matches && !match[0].empty()) words.push_back(match[0]);
      gap = match[0].end();
    };
    cut_each([&](std::string_view piece) {
      gap = piece.begin();
      cut.pattern.for_each_match(piece, 0, keep_match);
      keep_gap(piece.end());
    });
  }
  if (adds_space_) {
    storage.clear();
    storage.reserve(text.size() + words.size());  // so that it never moves
    for (std::string_view& word : words) {
      const size_t start = storage.size();
      if (word[0] != ' ') word = std::string_view(storage.append(" ").append(word)).substr(start);
    }
  }
  static const Gpt2Words kGpt2;
  if (cuts_as_gpt2_) cut_each([&](std::string_view piece) { kGpt2.split(piece, words); });
}

}  // namespace headrace::fn::tokens
