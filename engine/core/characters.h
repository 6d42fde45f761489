#pragma once

#include <utf8proc.h>

#include <array>
#include <string>

// Characters of text that is known to be UTF-8.
namespace headrace {

inline bool is_ascii(char byte) { return static_cast<uint8_t>(byte) < 0x80; }
inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

inline int32_t next_character(const char*& at) {
  if (is_ascii(*at)) return *at++;
  int32_t character = 0;
  at += utf8proc_iterate(reinterpret_cast<const uint8_t*>(at), -1, &character);
  return character;
}

inline void append_character(std::string& text, int32_t character) {
  if (character < 0x80) return text.push_back(static_cast<char>(character));
  std::array<uint8_t, 4> bytes{};
  text.append(bytes.data(), bytes.data() + utf8proc_encode_char(character, bytes.data()));
}

inline bool is_among(int32_t character, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(character);
  return category >= first && category <= last;
}

inline bool is_white_space(int32_t character) {
  return (character >= '\t' && character <= '\r') || character == 0x85 ||
         is_among(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

inline void append_lower_case(std::string& text, int32_t character) {
  if (character < 0x80)
    return text.push_back(
        static_cast<char>(character >= 'A' && character <= 'Z' ? character + 32 : character));
  append_character(text, utf8proc_tolower(character));
  if (character == 0x130) append_character(text, 0x307);  // İ keeps its dot
}

}  // namespace headrace
