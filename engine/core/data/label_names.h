#pragma once

#include <algorithm>
#include <array>

#include "core/text.h"

namespace headrace {

// What data sets call the field that holds a sample's class, the likeliest first.
inline constexpr auto kLabelNames = std::to_array<std::string_view>(
    {"label", "labels", "cls", "class", "class_id", "image/class/label", "category"});
// These may hold a class, or any other number that is to be predicted.
inline constexpr auto kTargetNames = std::to_array<std::string_view>({"target", "targets", "y"});

inline bool is_named_as(std::span<const std::string_view> names, std::string_view field) {
  return std::ranges::count(names, lower_ascii(field)) > 0;
}

}  // namespace headrace
