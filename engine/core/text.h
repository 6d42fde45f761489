#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

// "1.5 MiB"
std::string format_bytes(int64_t bytes);
// "250 µs", "1.90 ms", "12.3 s"
std::string format_seconds(double seconds);
// "42%"
std::string format_percent(double share);
// "60,000"
std::string format_count(int64_t count);
// "1 image", "60,000 images". The plural defaults to the noun with an s.
std::string count_of(int64_t count, std::string_view noun, std::string_view plural = {});

// The shortest spelling that reads back as this float, and never as an integer: "1.0", "1e+20", "inf".
std::string float_text(float number);
std::string float_text(double number);

std::string join(std::span<const std::string> parts, std::string_view separator);
std::string lower_ascii(std::string_view text);
inline bool looks_binary(std::string_view bytes) {
  return bytes.substr(0, 256).find('\0') != std::string_view::npos;
}

// The first of `stem`, `stem_2`, `stem_3`... that is not taken.
std::string unused_name(const std::string& stem, const std::function<bool(const std::string&)>& is_taken);

// A sentence for an error about an unknown name. It is "Did you mean label?" if a valid name is close.
// Otherwise it lists the valid names, or only the nearest if there are many. It is empty if there are none.
std::string suggest_name(std::string_view unknown, std::span<const std::string> valid);

// One word for a POSIX shell, in quotes only if it needs them.
inline std::string shell_quoted(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? R"('\'')" : std::string(1, each);
  return word + '\'';
}

inline bool has_at(std::string_view data, size_t offset, std::string_view text) {
  return offset <= data.size() && data.substr(offset).starts_with(text);
}
// What a clone made without Git LFS has in place of a large file.
inline bool is_lfs_pointer(std::string_view data) { return data.starts_with("version https://git-lfs"); }

}  // namespace headrace
