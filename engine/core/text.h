#pragma once

#include <cstdint>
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

std::string join(std::span<const std::string> parts, std::string_view separator);
std::string lower_ascii(std::string_view text);

// A sentence for an error about an unknown name. It is "Did you mean label?" if a valid name is close.
// Otherwise it lists the valid names, or only the nearest if there are many. It is empty if there are none.
std::string suggest_name(std::string_view unknown, std::span<const std::string> valid);

}  // namespace headrace
