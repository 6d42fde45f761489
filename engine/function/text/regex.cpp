#include "function/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <charconv>

#include "core/error.h"
#include "core/work.h"
#include "function/ops/text.h"

namespace headrace::fn {
namespace {

constexpr size_t kMostStackBytes = 64 << 20;

std::string message_of(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// Respells what means something else to PCRE2.
std::string in_pcre2_syntax(std::string_view python) {
  std::string pattern;
  for (size_t at = 0; at < python.size(); ++at) {
    const std::string_view rest = python.substr(at + 1);
    if (python[at] == '{' && rest.starts_with(',') &&
        rest.substr(std::min(rest.find_first_not_of("0123456789", 1), rest.size())).starts_with('}')) {
      pattern += "{0";
    } else if (python[at] != '\\' || rest.empty()) {
      pattern += python[at];
    } else if (const size_t digits = rest[0] == 'u' ? 4 : rest[0] == 'U' ? 8 : 0; digits > 0) {
      pattern += fmt::format("\\x{{{}}}", rest.substr(1, digits));
      at += 1 + digits;
    } else {
      pattern += rest[0] == 'Z' ? "\\z" : rest[0] == 'v' ? "\\x0b" : python.substr(at, 2);
      ++at;
    }
  }
  return pattern;
}

// What one thread's searches use. The stack's pages are touched only as they are needed.
struct Scratch {
  Scratch() { pcre2_jit_stack_assign(context.get(), nullptr, stack.get()); }

  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;
  Owned<pcre2_jit_stack> stack{pcre2_jit_stack_create(32 << 10, kMostStackBytes, nullptr),
                               pcre2_jit_stack_free};
  Owned<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owned<pcre2_match_data> data{nullptr, pcre2_match_data_free};
  std::vector<std::string_view> match;
};

}  // namespace

Regex::Regex(std::string_view pattern, int64_t flags) {
  if ((flags & ~(kIgnoreCase | kMultiline | kDotAll | kUnicode | kVerbose | kAscii | kBytes)) != 0)
    fail("{} is not a set of re's flags.", flags);
  const auto given = [&](Flag flag, uint32_t options) { return (flags & flag) != 0 ? options : 0; };
  const uint32_t options =
      ((PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_UCP) & ~given(kAscii, PCRE2_UCP) & ~given(kBytes, ~0U)) |
      given(kIgnoreCase, PCRE2_CASELESS) | given(kMultiline, PCRE2_MULTILINE) | given(kDotAll, PCRE2_DOTALL) |
      given(kVerbose, PCRE2_EXTENDED) | PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
  const std::string respelt = in_pcre2_syntax(pattern);
  int error = 0;
  PCRE2_SIZE place = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(respelt.data()), respelt.size(), options, &error,
                            &place, nullptr),
              pcre2_code_free);
  if (!code_) fail("{} is not a regular expression: {}.", in_quotes(pattern), message_of(error));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &groups_);
}

void Regex::for_each_match(std::string_view text, int64_t most,
                           const std::function<void(Match)>& visit) const {
  thread_local Scratch scratch;
  if (std::ssize(scratch.match) <= groups_) {
    scratch.data.reset(pcre2_match_data_create(groups_ + 1, nullptr));
    scratch.match.resize(groups_ + 1);
  }
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(scratch.data.get());
  const std::span<std::string_view> match(scratch.match.data(), groups_ + 1);
  uint32_t options = 0;
  for (size_t start = 0, found = 0; most == 0 || std::cmp_less(found, most); ++found) {
    const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.begin()), text.size(),
                                   start, options, scratch.data.get(), scratch.context.get());
    if (status == PCRE2_ERROR_NOMATCH) return;
    if (status < 0)
      fail("the search of {} stopped: {}. Make the pattern backtrack less.", in_quotes(text),
           message_of(status));
    for (int group = 0; group <= groups_; ++group) {
      const PCRE2_SIZE* own = bounds + 2 * group;
      match[group] = own[0] == PCRE2_UNSET ? text.substr(0, 0) : text.substr(own[0], own[1] - own[0]);
    }
    start = bounds[1];
    options = match[0].empty() ? PCRE2_NOTEMPTY_ATSTART : 0;
    visit(match);
    if (found % 1024 == 1023) throw_if_cancelled();
  }
}

int Regex::group_called(const std::string& name) const {
  int group = -1;
  if (std::from_chars(name.data(), name.data() + name.size(), group).ptr != name.data() + name.size())
    group = pcre2_substring_number_from_name(code_.get(), reinterpret_cast<PCRE2_SPTR>(name.c_str()));
  if (group < 0 || group > groups_) fail("the pattern has no group {}.", in_quotes(name));
  return group;
}

std::vector<Regex::Piece> Regex::pieces_of(std::string_view replacement) const {
  constexpr std::string_view kEscapes = "abfnrtv\\";
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\";
  std::vector<Piece> pieces(1);
  for (std::string_view rest = replacement; !rest.empty();) {
    const char letter = std::exchange(rest, rest.substr(1)).front();
    const size_t digits = std::min({rest.find_first_not_of("0123456789"), rest.size(), size_t{2}});
    if (letter != '\\') {
      pieces.back().text += letter;
      continue;
    }
    if (digits > 0 && rest[0] != '0') {
      pieces.back().group =
          group_called(std::string(std::exchange(rest, rest.substr(digits)).substr(0, digits)));
    } else if (const size_t end = rest.find('>'); rest.starts_with("g<") && end != rest.npos) {
      pieces.back().group =
          group_called(std::string(std::exchange(rest, rest.substr(end + 1)).substr(2, end - 2)));
    } else if (rest.empty() ||
               (kEscapes.find(rest[0]) == rest.npos && std::isalnum(static_cast<uint8_t>(rest[0])) != 0)) {
      fail("the replacement {} has a bad escape.", in_quotes(replacement));
    } else if (const size_t escape = kEscapes.find(rest[0]); escape != rest.npos) {
      pieces.back().text += kEscaped[escape];
      rest.remove_prefix(1);
    } else {
      pieces.back().text += letter;
    }
    if (pieces.back().group >= 0) pieces.emplace_back();
  }
  return pieces;
}

}  // namespace headrace::fn
