#include "function/text/editing.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/characters.h"
#include "function/ops/strings.h"
#include "kernels/text/letters.h"
#include "kernels/text/scanning.h"

namespace headrace::fn {
namespace {

// Changes the case of the letters beyond ASCII. What is not UTF-8 stays.
std::string recase_others(std::string_view text, bool upper) {
  constexpr int32_t kCapitalSigma = 0x3a3;
  const auto first_of = [](std::string_view rest) {
    int32_t character = -1;
    utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest.data()), std::ssize(rest), &character);
    return character;
  };
  const auto is_letter = [](int32_t character) {
    return is_among(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
  };
  std::string result;
  for (int32_t before = -1; !text.empty();) {
    const int32_t character = is_ascii(text[0]) ? text[0] : first_of(text);
    const std::string_view bytes = text.substr(0, character < 0x80 ? 1 : character_length(text));
    text.remove_prefix(bytes.size());
    if (character < 0x80) {
      result += bytes[0];
    } else if (upper) {
      character == 0xdf ? void(result += "SS") : append_character(result, utf8proc_toupper(character));
    } else if (character == kCapitalSigma && is_letter(before) && !is_letter(first_of(text))) {
      result += "ς";
    } else {
      append_lower_case(result, character);
    }
    before = character;
  }
  return result;
}

template <bool kUpper>
BytesView recase(const TextArguments& texts) {
  constexpr signed char kFirst = kUpper ? 'a' : 'A';
  constexpr signed char kLast = kUpper ? 'z' : 'Z';
  const std::string_view text = texts[0];
  char* data = texts.arena.reserve(text.size());
  Letters any{};
  const auto change = [&](size_t at, size_t size) {
    Letters letters{};
    std::memcpy(&letters, text.data() + at, size);
    any |= letters;
    letters ^= (letters >= kFirst) & (letters <= kLast) & ' ';
    std::memcpy(data + at, &letters, size);
  };
  if (text.size() < sizeof(Letters)) {
    change(0, text.size());
  } else {
    for (size_t at = 0; at + sizeof(Letters) < text.size(); at += sizeof(Letters))
      change(at, sizeof(Letters));
    change(text.size() - sizeof(Letters), sizeof(Letters));
  }
  return bits_of(any < 0) == 0 ? texts.arena.commit(text.size())
                               : texts.arena.copy(recase_others({data, text.size()}, kUpper));
}

}  // namespace

size_t character_length(std::string_view text) {
  const size_t length = std::countl_one(static_cast<uint8_t>(text[0]));
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  return length >= 2 && length <= std::min<size_t>(4, text.size()) &&
                 std::all_of(&text[1], text.data() + length, continues)
             ? length
             : 1;
}

BytesView lowered(const TextArguments& texts) { return recase<false>(texts); }
BytesView uppered(const TextArguments& texts) { return recase<true>(texts); }

std::string_view stripped(std::string_view text, std::string_view characters) {
  while (!text.empty() && characters.find(text.substr(0, character_length(text))) != kNowhere)
    text.remove_prefix(character_length(text));
  while (!text.empty()) {
    size_t length = 1;
    while (length < std::min<size_t>(4, text.size()) && (text[text.size() - length] & 0xC0) == 0x80) ++length;
    if (characters.find(text.substr(text.size() - length)) == kNowhere) break;
    text.remove_suffix(length);
  }
  return text;
}

BytesView replaced(const TextArguments& texts) {
  std::string_view rest = texts[0];
  const std::string_view old = texts[1];
  if (old.empty()) fail("replace needs some text to look for, but it is empty.");
  const std::string_view added = texts[2];
  if (old.size() == 1 && added.size() <= scan::kLongestReplacement) {
    constexpr size_t kOverrun = 64;
    const size_t most =
        rest.size() + (added.size() > 1 ? scan::count_letter(rest, old[0]) * (added.size() - 1) : 0);
    require_text_size(most, std::max(rest.size(), kMaxTextBytes));
    char* const start = texts.arena.reserve(most + kOverrun);
    return texts.arena.commit(scan::replace_letter(rest, old[0], added, start) - start);
  }
  const size_t first = rest.find(old);
  size_t most = rest.size();
  for (size_t at = first; at != kNowhere && added.size() > old.size(); at = rest.find(old, at + old.size()))
    require_text_size(most += added.size() - old.size());
  char* const start = texts.arena.reserve(most);
  char* end = start;
  for (size_t at = first; at != kNowhere; at = rest.find(old)) {
    end += rest.copy(end, at);
    end += added.copy(end, added.size());
    rest.remove_prefix(at + old.size());
  }
  return texts.arena.commit(end + rest.copy(end, rest.size()) - start);
}

}  // namespace headrace::fn
